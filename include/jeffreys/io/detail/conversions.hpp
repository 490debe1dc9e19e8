#pragma once

// The Python that messages give, to convert a file that is not read. Each program ends its message,
// after an empty line, and runs as it is pasted. It writes PATH.ENDING, so that it replaces
// nothing.

#include <jeffreys/io/detail/file.hpp>

#include <string>
#include <string_view>

namespace jeffreys::detail {

inline std::string python_for(const input_file& file, std::string_view program) {
    std::string literal;
    for (const char letter : file.name()) {
        if (letter == '\\' || letter == '\'') {
            literal += '\\';
        }
        literal += static_cast<unsigned char>(letter) < 0x80 ? escaped({&letter, 1})
                                                             : std::string(1, letter);
    }
    return " Convert it in Python:\n\npath = '" + literal + '\'' + std::string(program);
}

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

/// This and the next store a check, which finds whatever the conversion cannot describe. Layers get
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

inline constexpr std::string_view from_onnx = R"(
import numpy, onnx, onnx.reference, safetensors.numpy
model = onnx.load(path)
stored = {item.name: onnx.numpy_helper.to_array(item) for item in model.graph.initializer}
code = next(item for item in model.graph.input if item.name not in stored)
shape = [axis.dim_value or 8 for axis in code.type.tensor_type.shape.dim]
x = numpy.random.normal(size=shape).astype('float32')
y = onnx.reference.ReferenceEvaluator(model).run(None, {code.name: x})[0]
found, eps, n = {'check.decoder.inputs': x, 'check.decoder.outputs': y}, {}, 0
parts = dict(Gemm=['weight', 'bias'], MatMul=['weight'], Add=['bias'],
             BatchNormalization=['weight', 'bias', 'running_mean', 'running_var'])
for node in model.graph.node:
    n += 0 if node.op_type == 'Add' else 2
    eps.update({f'decoder.{n}.eps': str(a.f) for a in node.attribute if a.name == 'epsilon'})
    turned = any(item.name == 'transB' and item.i for item in node.attribute)
    for part, name in zip(parts.get(node.op_type, []), filter(stored.__contains__, node.input)):
        found[f'decoder.{n}.{part}'] = stored[name] if turned else stored[name].T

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
