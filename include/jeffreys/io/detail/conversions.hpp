#pragma once

// The Python that messages give, to convert a file that is not read. Each program ends its message,
// after an empty line, and runs as it is pasted. It writes PATH.ENDING, so that it replaces
// nothing.

#include <jeffreys/io/detail/file.hpp>

#include <string>
#include <string_view>

namespace jeffreys::detail {

/// The program, after a line that names the file.
inline std::string program_for(const input_file& file, std::string_view program) {
    std::string literal;
    for (const char letter : file.name()) {
        if (letter == '\\' || letter == '\'') {
            literal += '\\';
        }
        literal += static_cast<unsigned char>(letter) < 0x80 ? escaped({&letter, 1})
                                                             : std::string(1, letter);
    }
    return "path = '" + literal + '\'' + std::string(program);
}

inline std::string python_for(const input_file& file, std::string_view program) {
    return " Convert it in Python:\n\n" + program_for(file, program);
}

/// Two programs: an export to ONNX, with no empty line, and then a conversion to safetensors.
inline std::string export_or_convert(const input_file& file, std::string_view to_onnx,
                                     std::string_view to_safetensors) {
    return ":\n" + program_for(file, to_onnx) +
           "\nA chain of dense layers can also be read without its graph." +
           python_for(file, to_safetensors);
}

inline constexpr std::string_view pytorch_to_onnx = R"(
import torch  # with the packages onnx and onnxscript
model.load_state_dict(torch.load(path, map_location='cpu', weights_only=True))
model.forward = lambda code: model.decode(code)  # or model.decoder(code); a generator needs neither
torch.onnx.export(model.eval(), (torch.zeros(1, code_size),), path + '.onnx'))";

inline constexpr std::string_view keras_to_onnx = R"(
import keras, numpy
model = keras.models.load_model(path, compile=False)  # of an autoencoder: .get_layer('decoder')
zeros = [numpy.zeros((1, *tensor.shape[1:]), tensor.dtype) for tensor in model.inputs]
model(zeros if len(zeros) > 1 else zeros[0])
model.export(path + '.onnx', format='onnx'))";

/// safetensors takes no nested dictionary, and no tensors that share memory or are views.
inline constexpr std::string_view from_pytorch = R"(
import torch, safetensors.torch
def tensors(item, name):
    item = item.state_dict() if isinstance(item, torch.nn.Module) else item
    if torch.is_tensor(item):
        yield name[1:], item.detach().contiguous().clone()
    for key, part in item.items() if isinstance(item, dict) else ():
        wraps = not name and key in ('state_dict', 'model_state_dict', 'model')
        yield from tensors(part, name if wraps else f'{name}.{key}')

saved = torch.load(open(path, 'rb'), map_location='cpu', weights_only=True)
safetensors.torch.save_file(dict(tensors(saved, '')), path + '.safetensors'))";

/// This stores a check, which finds whatever the conversion cannot describe. Layers get
/// even numbers, which leave the place of each activation open.
inline constexpr std::string_view from_keras = R"(
import keras, numpy, safetensors.numpy
model = keras.models.load_model(path, compile=False)  # of an autoencoder: .get_layer('decoder')
x = numpy.random.normal(size=(8, *model.input_shape[1:])).astype('float32')
found, eps = {'check.decoder.inputs': x, 'check.decoder.outputs': model.predict(x, verbose=0)}, {}
names = dict(kernel='weight', gamma='weight', beta='bias',
             moving_mean='running_mean', moving_variance='running_var')
flat = lambda part: sum(map(flat, part.layers), []) if hasattr(part, 'layers') else [part]
for n, layer in enumerate(flat(model)):
    for weight, value in zip(layer.weights, layer.get_weights()):
        found[f'decoder.{2 * n}.{names.get(weight.name, weight.name)}'] = value.T
    if hasattr(layer, 'epsilon'):
        eps[f'decoder.{2 * n}.eps'] = str(layer.epsilon)

safetensors.numpy.save_file({k: v.copy() for k, v in found.items()}, path + '.safetensors', eps))";

inline constexpr std::string_view weights_from_npz = R"(
import numpy, safetensors.numpy
found = {name: array.copy() for name, array in numpy.load(path).items()}
safetensors.numpy.save_file(found, path + '.safetensors'))";

inline constexpr std::string_view arrays_from_npz = R"(
import numpy
for name, array in numpy.load(path).items():
    numpy.save(f'{path}.{name}.npy', array)
)";

/// astype(float) takes neither an array of arrays nor one of records.
inline constexpr std::string_view array_from_objects = R"(
import numpy
array = numpy.load(path, allow_pickle=True)  # a pickle can run code: only if you trust the file
numpy.save(path + '.npy', numpy.array(numpy.asarray(array).tolist(), float)))";

inline constexpr std::string_view array_from_pytorch = R"(
import numpy, torch
tensor = torch.load(path, map_location='cpu', weights_only=True)
numpy.save(path + '.npy', tensor.detach().double().numpy()))";

inline constexpr std::string_view table_from_workbook = R"(
import pandas
sheet = pandas.read_excel(path, header=None, dtype=object)
sheet.to_csv(path + '.csv', header=False, index=False))";

inline constexpr std::string_view untied_copies = R"(
import safetensors.torch
copies = {name: tensor.contiguous().clone() for name, tensor in model.state_dict().items()}
safetensors.torch.save_file(copies, 'untied.safetensors'))";

/// An affine map is known from its values at zero and at the unit vectors.
inline constexpr std::string_view fold_into_linear = R"(
import torch
def fold(layer, inputs):
    y = layer.eval()(torch.cat([torch.zeros(1, inputs), torch.eye(inputs)])).detach()
    plain = torch.nn.Linear(inputs, y.shape[1])
    plain.load_state_dict({'weight': (y[1:] - y[0]).T, 'bias': y[0]})
    return plain
)";

inline void refuse_if_gzipped(const input_file& file) {
    file.require(file.start(3) != "\x1f\x8b\x08", "it is gzipped; unpack it with gunzip");
}

} // namespace jeffreys::detail
