#pragma once

// The layers of a PyTorch state dict, as far as names and shapes tell.

#include <jeffreys/core/detail/parse_number.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/safetensors_header.hpp>
#include <jeffreys/io/detail/text_lists.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace jeffreys::detail {

inline constexpr Index max_layers = 256;
inline constexpr std::string_view decimal_digits = "0123456789";

struct stored_layer {
    enum class kind { dense, batch_norm, convolution, reparametrized, lone_bias, other };

    std::string name;
    kind type = kind::other;
    std::vector<Index> shape; // of the weight, or of the running mean

    Index inputs() const { return shape.back(); }
    Index outputs() const { return shape.front(); }

    /// "net." for "net.3".
    std::string parent() const { return name.substr(0, name.rfind('.') + 1); }

    /// 3 for "net.3": its place in a Sequential or a ModuleList.
    std::optional<int> position() const {
        const auto number = parse_number<int>(name.substr(parent().size()));
        return number >= 0 ? number : std::nullopt;
    }
};

/// Sorts "fc2" before "fc10": each run of digits is preceded by its length.
inline std::string natural_key(std::string_view name) {
    std::string key;
    while (!name.empty()) {
        const std::size_t run = std::min(name.find_first_not_of(decimal_digits), name.size());
        if (run > 0) {
            key += {'0', static_cast<char>(std::min<std::size_t>(run, 127))};
        }
        key += name.substr(0, std::max<std::size_t>(run, 1));
        name.remove_prefix(std::max<std::size_t>(run, 1));
    }
    return key;
}

/// The factors of a low-rank adapter look like layers, but run beside one.
inline bool is_adapter(const std::string& name) {
    constexpr std::array marks{"lora_A", "lora_B", "lora_a.", "lora_b.", "lora_up", "lora_down"};
    return std::ranges::any_of(marks,
                               [&](const char* mark) { return name.find(mark) != name.npos; });
}

/// Every layer in the file, in the natural order of names.
inline std::vector<stored_layer> find_layers(const safetensors_header& header) {
    using enum stored_layer::kind;
    // Of a layer's tensors, the first in this list tells its kind.
    constexpr std::array<std::pair<std::string_view, stored_layer::kind>, 8> endings{
        {{".running_mean", batch_norm},
         {".parametrizations.weight.original", reparametrized},
         {".parametrizations.weight.original1", reparametrized},
         {".weight_orig", reparametrized},
         {".weight_v", reparametrized},
         {".base_layer.weight", reparametrized},
         {".weight", dense},
         {".bias", lone_bias}}};
    std::map<std::string, stored_layer> found;
    for (const auto& [ending, type] : endings) {
        for (const auto& [name, entry] : header.entries()) {
            if (!name.ends_with(ending) || is_adapter(name)) {
                continue;
            }
            stored_layer layer{name.substr(0, name.size() - ending.size()), type, entry.shape};
            const std::size_t axes = entry.shape.size();
            if ((type == dense && axes != 2) || (type == batch_norm && axes != 1)) {
                layer.type = type == dense && axes > 2 ? convolution : other;
            }
            found.try_emplace(natural_key(layer.name), layer);
        }
    }
    std::vector<stored_layer> layers;
    layers.reserve(found.size());
    for (auto& [key, layer] : found) {
        layers.push_back(std::move(layer));
    }
    return layers;
}

/// The numbered layers under `name`: decoder.0, decoder.2, ... for "decoder".
inline std::vector<stored_layer> numbered_layers(const std::vector<stored_layer>& all,
                                                 const std::string& name) {
    std::vector<stored_layer> inside;
    std::ranges::copy_if(all, std::back_inserter(inside), [&](const stored_layer& layer) {
        return layer.name.starts_with(name + '.') && layer.position();
    });
    return inside;
}

/// The layers that a list names. Between two layers of one Sequential, those that are not dense
/// are taken too: to leave them out would silently change the network.
inline std::vector<stored_layer> select_layers(const std::vector<stored_layer>& all,
                                               const std::string& list, const std::string& role) {
    std::vector<stored_layer> chosen;
    auto previous = all.end();
    for (const auto& name : split_list(list)) {
        const auto named = std::ranges::find(all, name, &stored_layer::name);
        const bool whole = named != all.end() && (named->type == stored_layer::kind::dense ||
                                                  named->type == stored_layer::kind::batch_norm);
        // A Sequential with a tensor of its own, such as a shared bias, looks like a layer too.
        const auto inside = whole ? std::vector<stored_layer>() : numbered_layers(all, name);
        if (named == all.end() || !inside.empty()) {
            require(!inside.empty(), "it has no layer ", in_quotes(name),
                    ", nor numbered ones under that name; name the layers with --", role,
                    " (`jeffreys inspect` lists them and suggests the flags)");
            chosen.insert(chosen.end(), inside.begin(), inside.end());
        } else {
            if (previous < named && previous->position() && named->position() &&
                previous->parent() == named->parent()) {
                std::copy_if(
                    previous + 1, named, std::back_inserter(chosen),
                    [](const auto& layer) { return layer.type != stored_layer::kind::dense; });
            }
            chosen.push_back(*named);
        }
        previous = named;
        require(std::ssize(chosen) <= max_layers, "the ", role, " passes the limit of ", max_layers,
                " layers");
    }
    return chosen;
}

} // namespace jeffreys::detail
