#pragma once

// Writes small ONNX files. Protobuf messages are lists of fields, so parts are joined with +.

#include <jeffreys/core/random.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/onnx_file.hpp>

#include "support/testing.hpp"

#include <protozero/pbf_writer.hpp>

#include <fstream>
#include <string>
#include <vector>

namespace onnx_mock {

using sizes = std::vector<jf::Index>;
using names = std::vector<std::string>;

inline std::string field(std::uint32_t tag, const std::string& bytes) {
    std::string message;
    protozero::pbf_writer(message).add_bytes(tag, bytes);
    return message;
}

inline std::string field(std::uint32_t tag, jf::Index number) {
    std::string message;
    protozero::pbf_writer(message).add_int64(tag, number);
    return message;
}

inline std::string repeated(std::uint32_t tag, const sizes& numbers) {
    std::string message;
    for (const jf::Index number : numbers) {
        message += field(tag, number);
    }
    return message;
}

inline std::string repeated(std::uint32_t tag, const names& words) {
    std::string message;
    for (const std::string& word : words) {
        message += field(tag, word);
    }
    return message;
}

inline std::string float_bytes(const jf::vector& values) {
    const jf::vector_of<float> single = values.cast<float>();
    return {reinterpret_cast<const char*>(single.data()), single.size() * sizeof(float)};
}

inline std::string tensor(const std::string& name, const sizes& shape, jf::Index type,
                          const std::string& data) {
    return field(5, repeated(1, shape) + field(2, type) + field(8, name) + data);
}

inline std::string floats(const std::string& name, const sizes& shape, const jf::vector& values) {
    return tensor(name, shape, 1, field(9, float_bytes(values)));
}

inline std::string number(const std::string& name, double value) {
    return floats(name, {}, jf::vector{{value}});
}

inline std::string integers(const std::string& name, const sizes& values) {
    return tensor(name, {std::ssize(values)}, 7, repeated(7, values));
}

/// The same numbers for the same count.
inline std::string weights(const std::string& name, const sizes& shape) {
    jf::Index count = 1;
    for (const jf::Index size : shape) {
        count *= size;
    }
    return floats(name, shape, 0.5 * jf::random_stream(count).normals(count, 1));
}

/// A size of -1 is symbolic.
inline std::string input(const std::string& name, const sizes& shape, jf::Index type = 1) {
    std::string axes;
    for (const jf::Index size : shape) {
        axes += field(1, size < 0 ? field(2, "n") : field(1, size));
    }
    return field(11, field(1, name) + field(2, field(1, field(1, type) + field(2, axes))));
}

inline std::string output(const std::string& name) { return field(12, field(1, name)); }

inline std::string with(const std::string& name, const sizes& values) {
    return field(5, field(1, name) + repeated(8, values));
}

inline std::string with_word(const std::string& name, const std::string& word) {
    return field(5, field(1, name) + field(4, word));
}

/// It is named after its output.
inline std::string node(const std::string& kind, const names& inputs, const std::string& result,
                        const std::string& more = "", std::uint32_t tag = 1) {
    return field(tag, repeated(1, inputs) + field(2, result) + field(3, result + "_node") +
                          field(4, kind) + more);
}

inline std::string dense(const std::string& from, const std::string& to, jf::Index inputs,
                         jf::Index outputs) {
    return weights(to + ".weight", {inputs, outputs}) + node("MatMul", {from, to + ".weight"}, to);
}

inline std::string model(const std::string& graph, jf::Index opset = 17) {
    return field(1, 8) + field(2, "mock") + field(7, graph) + field(8, field(2, opset));
}

struct folder : testing::temporary_folder {
    std::filesystem::path write(const std::string& bytes,
                                const std::string& name = "model.onnx") const {
        std::filesystem::create_directories((*this / name).parent_path());
        std::ofstream(*this / name, std::ios::binary) << bytes;
        return *this / name;
    }
};

inline jf::graph_model load(const std::string& graph, const jf::graph_options& options = {},
                            jf::Index opset = 17) {
    return jf::load_graph(folder().write(model(graph, opset)), options);
}

inline jf::graph_contents inspect(const std::string& graph) {
    return jf::inspect_graph(folder().write(model(graph)));
}

/// Whether the outputs agree at a point.
inline bool alike(const jf::graph& a, const jf::graph& b) {
    const jf::vector point = jf::random_stream(1).normals(a.input_size(), 1);
    return a.input_size() == b.input_size() && a.output_shape() == b.output_shape() &&
           (a.output(point) - b.output(point)).norm() < 1e-6 * a.output(point).norm();
}

} // namespace onnx_mock
