#pragma once

// Whether stored layers join into a dense network, and which activation follows each.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/number_bytes.hpp>
#include <jeffreys/io/detail/safetensors_header.hpp>
#include <jeffreys/io/detail/stored_layers.hpp>
#include <jeffreys/io/detail/text_lists.hpp>
#include <jeffreys/kernel/activation.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace jeffreys::detail {

inline constexpr const char* transposed_mend =
    " looks transposed; store it as outputs by inputs, as PyTorch's Linear does";

inline void check_layer(const safetensors_header& header, const stored_layer& layer) {
    using enum stored_layer::kind;
    const auto what = "the layer " + in_quotes(layer.name) + " of shape " + shape_text(layer.shape);
    require(layer.type != convolution, what,
            " is a convolution, and only dense layers are read; write it out as a dense matrix, or "
            "write the decoder as a C++ function");
    require(layer.type != reparametrized, what,
            " has weight or spectral normalisation; remove that before saving, with "
            "torch.nn.utils.parametrize.remove_parametrizations or remove_weight_norm");
    require(layer.type != lone_bias, "the layer ", in_quotes(layer.name),
            " has a bias but no weight; if weights are tied, store a copy for each layer");
    require(layer.type != other, what,
            " is neither dense nor a batch normalisation with running statistics (it may be a "
            "LayerNorm or a PReLU); write the decoder as a C++ function");
    require(product(layer.shape) > 0, what, " is empty; save the trained model");
    const auto bias = header.entries().find(layer.name + ".bias");
    if (bias != header.entries().end()) {
        const auto& shape = bias->second.shape;
        require(product(shape) == layer.outputs(), what, " has a bias of shape ", shape_text(shape),
                ", so its weight",
                product(shape) == layer.inputs()
                    ? transposed_mend
                    : " and bias do not belong together; save them from one model");
    }
}

inline void check_chain(const safetensors_header& header, const std::vector<stored_layer>& layers,
                        const std::string& role) {
    Index weights = 0;
    for (const auto& layer : layers) {
        check_layer(header, layer);
        weights += product(layer.shape);
    }
    require(weights <= max_values_in_memory, "the ", role, " has ", weights,
            " weights, past the limit of 2^28");
    const auto may_be_transposed = [&](const stored_layer& layer) {
        return layer.type == stored_layer::kind::dense &&
               !header.entries().contains(layer.name + ".bias");
    };
    for (std::size_t i = 1; i < layers.size(); ++i) {
        const auto& before = layers[i - 1];
        const auto& layer = layers[i];
        if (layer.inputs() == before.outputs()) {
            continue;
        }
        const auto misfit = text("the ", role, "'s layers do not fit: ", in_quotes(before.name),
                                 " gives ", before.outputs(), " values, but ",
                                 in_quotes(layer.name), " takes ", layer.inputs());
        require(!may_be_transposed(layer) || layer.outputs() != before.outputs(), misfit,
                ". The weight of ", in_quotes(layer.name), transposed_mend);
        const bool fits_if_turned =
            before.inputs() == layer.inputs() ||
            (may_be_transposed(layer) && before.inputs() == layer.outputs());
        require(!may_be_transposed(before) || !fits_if_turned, misfit,
                ". Either they are out of order, or the weight of ", in_quotes(before.name),
                transposed_mend);
        refuse(misfit, "; list them in the order in which they run, with --", role,
               " (`jeffreys inspect` suggests the flags)");
    }
}

/// How many modules without tensors lie between two layers of a Sequential; -1 if names do not say.
inline int modules_between(const stored_layer& first, const stored_layer& second) {
    const auto from = first.position();
    const auto to = second.position();
    return from && to && *from < *to && first.parent() == second.parent() ? *to - *from - 1 : -1;
}

/// The activation after each layer. The list has one for every layer, or one for each dense layer.
/// In the short form a batch normalisation precedes the activation, unless the numbers of a
/// Sequential leave room for that only before it.
inline std::vector<activation> place_activations(const std::vector<stored_layer>& layers,
                                                 const std::string& list, const std::string& role) {
    using enum stored_layer::kind;
    const char* const flag = role == "decoder" ? "--activations" : "--encoder-activations";
    const auto names = split_list(list);
    const auto dense_count = std::ranges::count(layers, dense, &stored_layer::type);
    require(!names.empty(), "the ", role, "'s activations are not in the metadata; give ", flag,
            " with one for each of its ", dense_count, " dense layers, such as relu or sigmoid");
    const bool short_form = names.size() != layers.size();
    require(!short_form || std::ssize(names) == dense_count, "the ", role, " has ", dense_count,
            " dense layers, but ", names.size(), " activations (", escaped(list), "); give ", flag,
            " with one for each, and linear where there is none");

    const activation none = parse_activation("linear");
    std::vector<activation> placed(layers.size(), none);
    for (std::size_t i = 0, next = 0; i < layers.size(); ++i) {
        if (!short_form || layers[i].type == dense) {
            placed[i] = parse_activation(escaped(names[next++]));
        } else if (i > 0 && modules_between(layers[i - 1], layers[i]) <= 0) {
            std::swap(placed[i - 1], placed[i]);
        } else if (i > 0 && placed[i - 1].type != none.type) {
            require(i + 1 < layers.size() && modules_between(layers[i], layers[i + 1]) == 0,
                    "the batch normalisation ", in_quotes(layers[i].name),
                    " may run before or after its activation; give ", flag,
                    " with one for each of "
                    "the ",
                    layers.size(), " layers, counting these, and linear where there is none");
        }
    }
    return placed;
}

} // namespace jeffreys::detail
