#pragma once

#include <jeffreys/io/detail/conversions.hpp>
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
    refuse_if_gzipped(file);
    const auto ending = path.extension();
    file.require(
        !start.starts_with("\x89HDF") && ending != ".h5" && ending != ".hdf5" && ending != ".keras",
        "it is an HDF5 or Keras file. If it has only weights, build the model and call its "
        "load_weights in place of load_model below. Export it to ONNX in Python",
        export_or_convert(file, keras_to_onnx, from_keras));
    file.require(ending != ".onnx",
                 "it is an ONNX file, and this needs dense layers in a safetensors file; every "
                 "command but train reads it, and so does load_decoder");
    file.require(!start.starts_with(npy_magic),
                 "it holds a NumPy array, and a model must be an ONNX or safetensors file; check "
                 "the order of the arguments");
    file.require(
        ending != ".npz",
        "it holds NumPy arrays, and a model must be an ONNX or safetensors file; check the order "
        "of the arguments. Weights must be named LAYER.weight (outputs by inputs) and "
        "LAYER.bias.",
        python_for(file, weights_from_npz));
    file.require(ending != ".zip", "it is a zip archive; unpack it, and give the model's file");
    file.require(
        !start.starts_with("PK\3\4") && !start.starts_with('\x80') && ending != ".pt" &&
            ending != ".pth" && ending != ".ckpt" && ending != ".pkl",
        "it is a PyTorch pickle, which can run code, so it is never opened. One that holds "
        "a whole model or other objects needs weights_only=False below: only if you "
        "trust it. To export it to ONNX, build `model` from its source in Python, set `code_size`, "
        "and run",
        export_or_convert(file, pytorch_to_onnx, from_pytorch));
}

} // namespace jeffreys::detail
