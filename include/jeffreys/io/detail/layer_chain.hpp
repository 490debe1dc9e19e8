#pragma once

// Whether stored layers join into a dense network, and which activation follows each.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/conversions.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/number_bytes.hpp>
#include <jeffreys/io/detail/safetensors_header.hpp>
#include <jeffreys/io/detail/stored_layers.hpp>
#include <jeffreys/io/detail/stored_unread.hpp>
#include <jeffreys/io/detail/text_lists.hpp>
#include <jeffreys/kernel/activation.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace jeffreys::detail {

inline constexpr const char* transposed_mend =
    " looks transposed; store it as outputs by inputs, as PyTorch's Linear does: kernel.T.copy(), "
    "since safetensors may write a view untransposed";

/// safetensors.torch.save_model stores a shared tensor once, and its other names as metadata.
/// Refuses such a name in a layer, or in a Sequential that has one of the layers.
inline void check_ties(const safetensors_header& header, const std::vector<stored_layer>& layers) {
    for (const auto& [alias, kept] : header.metadata()) {
        const auto holds = [&](const stored_layer& layer) {
            return alias.starts_with(layer.position() ? layer.parent() : layer.name + '.');
        };
        const bool tied = header.entries().contains(kept) && !header.entries().contains(alias) &&
                          (alias.ends_with(".weight") || alias.ends_with(".bias"));
        require(!tied || std::ranges::none_of(layers, holds), in_quotes(alias), " is tied to ",
                in_quotes(kept), ", and is not stored. Save a copy of each, in Python:\n",
                untied_copies);
    }
}

inline void check_layer(const safetensors_header& header, const stored_layer& layer) {
    using enum stored_layer::kind;
    const auto what = "the layer " + in_quotes(layer.name) +
                      (layer.type == lone_bias ? "" : " of shape " + shape_text(layer.shape));
    if (layer.type != dense && layer.type != batch_norm) {
        std::vector<std::string> names;
        for (const auto& [name, entry] : header.entries()) {
            if (name.starts_with(layer.name + '.')) {
                names.push_back(name);
            }
        }
        refuse(what,
               layer.type == convolution ? " is a convolution"
               : layer.type == lone_bias ? " has a bias but no weight (if that is another layer's, "
                                           "store a copy, outputs by inputs)"
               : layer.type == reparametrized
                   ? " has a weight that is computed from other tensors"
                   : " is neither dense nor a batch normalisation with running statistics (it may "
                     "be a LayerNorm or a PReLU; one slope is the activation leaky_relu:SLOPE)",
               ", so ", quoted_names(names), " cannot be read", unread_mend(names));
    }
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

inline void check_layers(const safetensors_header& header,
                         const std::vector<stored_layer>& layers) {
    check_ties(header, layers);
    for (const auto& layer : layers) {
        check_layer(header, layer);
    }
}

inline void check_chain(const safetensors_header& header, const std::vector<stored_layer>& layers,
                        const std::string& role) {
    Index weights = 0;
    for (const auto& layer : layers) {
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

/// The parts of a name that follow those it shares with another: {3, 0} for "net.3.0" beside
/// "net.1". A part that is no number is empty.
inline std::vector<std::optional<int>> own_parts(const std::string& name,
                                                 const std::string& other) {
    const auto same =
        static_cast<std::size_t>(std::ranges::mismatch(name, other).in1 - name.begin());
    std::vector<std::optional<int>> parts;
    for (std::size_t start = name.substr(0, same).rfind('.') + 1; start <= name.size();) {
        const std::string part = name.substr(start, name.find('.', start) - start);
        parts.push_back(parse_number<int>(part));
        start += part.size() + 1;
    }
    return parts;
}

/// Whether the numbers of Sequentials show that no module runs between two layers. They cannot
/// where the first lies deeper, since its Sequential may end in modules without tensors.
inline bool are_adjacent(const stored_layer& first, const stored_layer& second) {
    const auto from = own_parts(first.name, second.name);
    const auto to = own_parts(second.name, first.name);
    const std::optional<int> place = from[0];
    return from.size() == 1 && place && to[0] == Index{*place} + 1 &&
           std::all_of(to.begin() + 1, to.end(), [](auto part) { return part == 0; });
}

/// Whether any Sequential may hide a module between two layers.
inline bool are_numbered_apart(const stored_layer& first, const stored_layer& second) {
    const auto numbered = [](const std::vector<std::optional<int>>& parts) {
        return std::ranges::any_of(parts, [](auto part) { return part.has_value(); });
    };
    return !are_adjacent(first, second) && (numbered(own_parts(first.name, second.name)) ||
                                            numbered(own_parts(second.name, first.name)));
}

/// Whether a normalisation is in a ModuleList of its own, as in fcs.0, norms.0, fcs.1. Those
/// numbers are no places in a Sequential.
inline bool is_listed_apart(const std::vector<stored_layer>& layers, std::size_t norm) {
    const stored_layer& layer = layers[norm];
    return layer.position() && !own_parts(layer.name, layers[norm - 1].name)[0] &&
           std::ranges::none_of(layers, [&](const stored_layer& other) {
               return other.type == stored_layer::kind::dense &&
                      other.name.starts_with(layer.parent());
           });
}

struct placed_activations {
    std::vector<activation> functions; ///< After each layer.
    std::string doubt;                 ///< Where a place had to be guessed, how to settle it.
};

/// The list has an activation for every layer, or one for each dense layer. In the short form a
/// batch normalisation precedes the activation, unless a Sequential has room for that before it.
inline placed_activations place_activations(const std::vector<stored_layer>& layers,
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
    std::string doubt;
    for (std::size_t i = 0, next = 0; i < layers.size(); ++i) {
        if (!short_form || layers[i].type == dense) {
            placed[i] = parse_activation(escaped(names[next++]));
        } else if (i > 0 && placed[i - 1].type != none.type) {
            const bool apart =
                are_numbered_apart(layers[i - 1], layers[i]) && !is_listed_apart(layers, i);
            if (apart && i + 1 < layers.size() && are_adjacent(layers[i], layers[i + 1]) &&
                layers[i + 1].type == dense) {
                continue;
            }
            if (apart && doubt.empty()) {
                doubt = text("the batch normalisation ", in_quotes(layers[i].name),
                             " may run before or after its activation; give ", flag,
                             " with one for each of the ", layers.size(),
                             " layers, counting these, and linear where there is none");
            }
            std::swap(placed[i - 1], placed[i]);
        }
    }
    return {placed, doubt};
}

} // namespace jeffreys::detail
