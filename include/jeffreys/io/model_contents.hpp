#pragma once

#include <jeffreys/core/types.hpp>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace jeffreys {

/// What a model file holds, from its header alone. All text is printable ASCII.
struct model_contents {
    struct tensor_line {
        std::string name, type, shape;
    };
    /// Layers that may form a network.
    struct layer_chain {
        std::string names; ///< As `model_options` takes them; empty if there is no such chain.
        std::vector<Index> sizes; ///< Its inputs, then the outputs of each dense layer.
    };

    std::vector<tensor_line> tensors;
    std::map<std::string, std::string> metadata;
    bool has_activations = false; ///< Of the decoder, so it needs no options.
    bool has_check = false;       ///< Outputs to compare the decoder with.

    // A guess from shapes and names.
    layer_chain decoder;
    layer_chain encoder;
    std::string unused;
    std::vector<std::string> obstacles; ///< Sentences on what cannot be used.
};

model_contents inspect_model(const std::filesystem::path& path);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/io/detail/model_contents.ipp>
#endif
