#pragma once

// The parts of onnx.proto that a decoder needs. Views point into the file's bytes.

#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/model/detail/graph/traced.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jeffreys::detail::onnx {

inline constexpr Index most_bytes = (Index{1} << 31) - 1;
inline constexpr Index most_parts = Index{1} << 21;
inline constexpr Index most_nodes = 100'000;
inline constexpr Index most_axes = 16;
inline constexpr int most_depth = 16;
inline constexpr Index oldest_opset = 7;
inline constexpr Index newest_opset = 26;

/// TensorProto.DataType.
inline constexpr std::array<std::string_view, 17> type_names{
    "undefined", "float32", "uint8",     "int8",       "uint16",  "int16",
    "int32",     "int64",   "string",    "bool",       "float16", "float64",
    "uint32",    "uint64",  "complex64", "complex128", "bfloat16"};
inline constexpr Index float_type = 1;
inline constexpr Index int64_type = 7;
inline constexpr Index bool_type = 9;
inline constexpr Index half_type = 10;
inline constexpr Index double_type = 11;
inline constexpr Index bfloat_type = 16;

inline std::string type_name(Index type) {
    return type >= 0 && type < std::ssize(type_names) ? std::string(type_names[type])
                                                      : text("type ", type);
}

inline bool is_real(Index type) {
    return type == float_type || type == half_type || type == double_type || type == bfloat_type;
}

inline bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
}

/// Its values stay encoded until they are needed.
struct stored_tensor {
    std::string name{};
    Index type = 0;
    tensor_shape shape{};
    std::string_view message{};
    std::optional<std::string_view> raw{};
    bool external = false;
    std::map<std::string, std::string> place{}; ///< "location", "offset" and "length".
};

/// What the file says of a tensor. A size of -1 is symbolic.
struct declaration {
    std::string name{};
    Index type = 0;
    bool has_shape = false;
    tensor_shape shape{};
    std::vector<std::string> symbols{};
};

struct body;

struct attribute {
    std::vector<double> numbers{};
    std::string_view words{};
    std::shared_ptr<const stored_tensor> tensor{};
    std::shared_ptr<const body> branch{};
    std::string reference{}; ///< In a function: the caller's attribute that it stands for.
};

struct node {
    std::string name{};
    std::string kind{};                ///< With its domain and overload, unless it is standard.
    std::vector<std::string> inputs{}; ///< An empty name leaves one out.
    std::vector<std::string> outputs{};
    std::map<std::string, attribute> attributes{};
};

/// A graph, a branch of an If, or a function.
struct body {
    std::vector<node> nodes{};
    std::vector<declaration> inputs{};
    std::vector<declaration> outputs{};
    std::vector<declaration> inner{};
    std::map<std::string, std::shared_ptr<const stored_tensor>> weights{};
    std::map<std::string, attribute> defaults{};
};

struct model {
    Index opset = 0;
    std::string producer{};
    body main{};
    std::map<std::string, body> functions{};
    std::map<std::string, std::string> metadata{};
    std::vector<std::shared_ptr<const stored_tensor>> tensors{}; ///< Wherever they stand.
};

inline std::string described(const node& one) {
    return one.name.empty() && !one.outputs.empty()
               ? text("the ", escaped(one.kind), " node that makes ", in_quotes(one.outputs[0]))
               : text("the ", escaped(one.kind), " node ", in_quotes(one.name));
}

} // namespace jeffreys::detail::onnx
