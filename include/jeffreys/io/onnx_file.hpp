#pragma once

// ONNX files; docs/onnx.md has the operators and the limits. Needs protozero.

#include <jeffreys/core/types.hpp>
#include <jeffreys/io/graph_options.hpp>
#include <jeffreys/model/graph.hpp>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace jeffreys {

struct graph_model {
    graph decoder;
    graph_options options;                    ///< With the names that were chosen.
    std::vector<std::filesystem::path> files; ///< The model's own, then its external weights.
    std::string checksum;                     ///< Of all their bytes.
    std::vector<std::string> warnings = {};
};

/// By its name, or else by its first bytes.
bool is_onnx_file(const std::filesystem::path& path);

graph_model load_graph(const std::filesystem::path& path, const graph_options& options = {});

/// What `jeffreys inspect` shows. A file with operators that cannot be run still has contents.
struct graph_contents {
    struct tensor {
        std::string name;
        std::string type;
        std::string shape;
    };

    Index opset = 0;
    std::string producer{};
    std::vector<tensor> inputs{};
    std::vector<tensor> outputs{};
    std::map<std::string, Index> operators{}; ///< How many nodes each has.
    Index weights = 0;
    std::string logits{}; ///< The tensor before a last Sigmoid or Tanh, if there is one.

    /// The decoder's likely place, if there is one. Fixed values are placeholders of the right
    /// size.
    std::vector<graph_options> suggestions{};
    std::vector<std::string> obstacles{};
};

graph_contents inspect_graph(const std::filesystem::path& path);

namespace detail {

/// Writes one ONNX file with the external weights inside it and the options in its metadata, so
/// that `load_graph` with no options gives the same decoder. Refuses if the files have changed.
void save_whole_graph(const std::filesystem::path& path, const graph_model& saved);

} // namespace detail
} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/io/detail/onnx_file.ipp>
#endif
