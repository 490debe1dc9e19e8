#pragma once

#include <jeffreys/io/detail/layer_guess.hpp>
#include <jeffreys/io/detail/other_model_formats.hpp>
#include <jeffreys/io/model_contents.hpp>

namespace jeffreys {
namespace detail {

inline model_contents::layer_chain chain_of(const std::vector<stored_layer>& layers) {
    model_contents::layer_chain chain;
    for (const stored_layer& layer : layers) {
        chain.names += (chain.names.empty() ? "" : ",") + escaped(layer.name, layer.name.size());
        if (layer.type == stored_layer::kind::dense) {
            chain.sizes.resize(std::max<std::size_t>(chain.sizes.size(), 1), layer.inputs());
            chain.sizes.push_back(layer.outputs());
        }
    }
    return chain;
}

inline void guess_chains(model_contents& found, std::vector<stored_layer> layers) {
    const auto convolution =
        std::ranges::find(layers, stored_layer::kind::convolution, &stored_layer::type);
    if (convolution != layers.end()) {
        found.obstacles.push_back("The layer " + in_quotes(convolution->name) +
                                  " is a convolution. From a safetensors file only dense layers "
                                  "are read: export the decoder to ONNX.");
    }
    if (std::ssize(layers) > 2 * max_layers) {
        found.obstacles.emplace_back("There are too many layers to suggest flags.");
        return;
    }
    const layer_guess guess(std::move(layers));
    if (guess.decoder.empty()) {
        found.obstacles.emplace_back(
            "There is no dense layer: no tensor NAME.weight with two axes.");
    }
    found.decoder = chain_of(guess.decoder);
    found.encoder = chain_of(guess.encoder);
    found.unused = chain_of(guess.unused).names;
}

} // namespace detail

JEFFREYS_INLINE model_contents inspect_model(const std::filesystem::path& path) {
    using detail::escaped;
    detail::refuse_other_model_formats(path);
    const detail::safetensors_header header(path);
    std::map<std::string, model_contents::tensor_line> sorted;
    for (const auto& [name, entry] : header.entries()) {
        sorted[detail::natural_key(name)] = {escaped(name), escaped(entry.dtype),
                                             detail::shape_text(entry.shape)};
    }
    model_contents found;
    for (const auto& [key, line] : sorted) {
        found.tensors.push_back(line);
    }
    for (const auto& [key, value] : header.metadata()) {
        found.metadata[escaped(key)] = escaped(value);
    }
    found.has_activations = header.metadata().contains("decoder.activations");
    found.has_check = header.entries().contains("check.decoder.outputs");
    detail::guess_chains(found, detail::find_layers(header));
    return found;
}

} // namespace jeffreys
