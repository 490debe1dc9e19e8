#pragma once

#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/npy_header.hpp>

#include <filesystem>
#include <string>

namespace jeffreys::detail {

/// Refuses a model in another format, with the way to convert it. Only its first bytes are read.
inline void refuse_other_model_formats(const std::filesystem::path& path) {
    const input_file file(path);
    const std::string start = file.start(9);
    if (start.ends_with(std::string("\0\0\0\0{", 5))) {
        return; // safetensors, whatever its name
    }
    file.require(start != "version h", // https://git-lfs...
                 "it is a Git LFS pointer, not the model itself; fetch that with git lfs pull");
    const auto ending = path.extension();
    file.require(!start.starts_with("\x89HDF") && ending != ".h5" && ending != ".hdf5" &&
                     ending != ".keras",
                 "it is an HDF5 or Keras file. Convert it in Python: for each Dense layer, store "
                 "kernel.T.copy() as 'decoder.N.weight' and the bias as 'decoder.N.bias', with "
                 "safetensors.numpy.save_file");
    file.require(ending != ".onnx",
                 "it is an ONNX file. Convert it in Python: take each of "
                 "onnx.load(path).graph.initializer through onnx.numpy_helper.to_array, name them "
                 "'decoder.N.weight' (outputs by inputs) and 'decoder.N.bias', and store them with "
                 "safetensors.numpy.save_file");
    file.require(!start.starts_with(npy_magic) && ending != ".npz",
                 "it holds NumPy arrays, and a model must be a safetensors file; check the order "
                 "of the arguments, or store the weights with safetensors.numpy.save_file");
    file.require(!start.starts_with("PK\3\4") && !start.starts_with('\x80') && ending != ".pt" &&
                     ending != ".pth" && ending != ".ckpt" && ending != ".pkl",
                 "it is a PyTorch pickle, which can run code, so it is never opened. Convert it in "
                 "Python: safetensors.torch.save_file(torch.load(path, map_location='cpu', "
                 "weights_only=True), 'model.safetensors')");
}

} // namespace jeffreys::detail
