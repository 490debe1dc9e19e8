#pragma once

// Tensors that take part in a stored network, as far as names tell, and that no layer reads.

#include <jeffreys/core/error.hpp>
#include <jeffreys/io/detail/conversions.hpp>
#include <jeffreys/io/detail/safetensors_header.hpp>
#include <jeffreys/io/detail/stored_layers.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// The first few, each in quotes.
inline std::string quoted_names(const std::vector<std::string>& names) {
    constexpr std::size_t shown = 8;
    std::string list;
    for (std::size_t i = 0; i < std::min(names.size(), shown); ++i) {
        list += (i == 0 ? "" : ", ") + in_quotes(names[i]);
    }
    return names.size() > shown ? text(list, " and ", names.size() - shown, " more") : list;
}

/// What to do about tensors that are not read. It ends a message.
inline std::string unread_mend(const std::vector<std::string>& names) {
    // The first mark that a name has tells which of PyTorch's calls takes them away.
    constexpr std::array<std::pair<std::string_view, std::string_view>, 5> calls{
        {{".parametrizations.", "parametrize.remove_parametrizations(layer, 'weight')"},
         {".weight_u", "remove_spectral_norm(layer)"},
         {".weight_g", "remove_weight_norm(layer)"},
         {".weight_mask", "prune.remove(layer, 'weight')"},
         {".bias_mask", "prune.remove(layer, 'bias')"}}};
    std::string call;
    for (const auto& [mark, undo] : calls) {
        const auto marked = [&](const std::string& name) { return name.find(mark) != name.npos; };
        if (call.empty() && std::ranges::any_of(names, marked)) {
            call = text("call torch.nn.utils.", undo, " on it, or ");
        }
    }
    return text(
        ". From a safetensors file only a chain of dense layers is read: export any other decoder "
        "to ONNX, with torch.onnx.export, and give that file. Or else delete "
        "tensors that do not change the outputs. Where a layer is still linear (pruning, LoRA, "
        "weight normalisation, a shared bias), ",
        call, "replace it by fold(layer, its number of inputs), and save the model again:\n",
        fold_into_linear);
}

/// Sorts the tensors that the chosen layers do not read.
class unread_tensors {
public:
    std::vector<std::string> inside; ///< They lie in a module of the network.
    std::vector<std::string> beside; ///< By their width or name, they may or may not belong.

    /// `listed` are the names that chose the layers.
    unread_tensors(const safetensors_header& header, const std::vector<stored_layer>& all,
                   const std::vector<stored_layer>& chosen, const std::vector<std::string>& listed,
                   const std::string& role)
        : word_(role.substr(0, 3)) {
        std::map<std::string, stored_layer::kind> read;
        std::set<Index> widths;
        for (const auto& layer : chosen) {
            read[layer.name + '.'] = layer.type;
            widths.insert({layer.inputs(), layer.outputs()});
            for_each_module(layer.name + '.', [&](const std::string& module, auto part) {
                modules_[module].chosen.insert(part);
            });
        }
        std::map<std::string, stored_layer::kind> others;
        for (const auto& layer : all) {
            if (read.contains(layer.name + '.')) {
                continue;
            }
            others[layer.name + '.'] = layer.type;
            for_each_module(layer.name + '.', [&](const std::string& module, auto part) {
                if (modules_.contains(module) && layer.type == stored_layer::kind::dense) {
                    modules_[module].others.insert(part);
                }
            });
        }
        for (const std::string& name : listed) {
            if (modules_.contains(name + '.')) {
                modules_[name + '.'].listed = true;
            }
        }
        for (const auto& [name, entry] : header.entries()) {
            const std::string owner = name.substr(0, name.rfind('.') + 1);
            const auto layer = read.find(owner);
            if (product(entry.shape) == 0 || is_bookkeeping(name) ||
                (layer != read.end() && is_read(name.substr(owner.size()), layer->second))) {
                continue;
            }
            const auto other = others.find(owner);
            const bool dense = other != others.end() && other->second == stored_layer::kind::dense;
            const auto found = locate(name, dense);
            const bool fits =
                found == place_in::shared_module && !dense &&
                std::ranges::any_of(entry.shape, [&](Index n) { return widths.contains(n); });
            const bool norm =
                other != others.end() && other->second != stored_layer::kind::lone_bias;
            // With no other dense layer in the file, a part of a layer can belong to nothing else.
            const bool alone = modules_[""].others.empty() && !shares_file(chosen);
            if (found == place_in::network ||
                (fits && alone &&
                 (norm ? other->second != stored_layer::kind::batch_norm : is_layer_part(name)))) {
                inside.push_back(name);
            } else if (found == place_in::own_module || (fits && !norm) ||
                       (found == place_in::shared_module && !dense && !norm &&
                        suggests_use(name, product(entry.shape) == 1))) {
                beside.push_back(name);
            }
        }
    }

private:
    using place = std::optional<int>; ///< In a Sequential; none in a module with named parts.

    struct module_parts {
        std::set<place> chosen; ///< The parts that hold chosen layers.
        std::set<place> others; ///< Those that hold dense layers that were not chosen.
        bool listed = false;
    };

    enum class place_in { nothing, shared_module, own_module, network };

    /// Visits "", "net." and "net.3." for "net.3.weight", each with the place of the next part.
    template <std::invocable<std::string, place> Visit>
    static void for_each_module(const std::string& name, const Visit& visit) {
        constexpr int max_depth = 64;
        std::size_t end = 0;
        for (int depth = 0; depth < max_depth; ++depth) {
            const std::size_t dot = name.find('.', end);
            visit(name.substr(0, end), parse_number<int>(name.substr(end, dot - end)));
            if (dot == name.npos) {
                break;
            }
            end = dot + 1;
        }
    }

    static bool is_read(std::string_view part, stored_layer::kind type) {
        return part == "weight" || part == "bias" ||
               (type == stored_layer::kind::batch_norm &&
                (part == "running_mean" || part == "running_var"));
    }

    static bool is_layer_part(const std::string& name) {
        return name.ends_with("gamma") || name.ends_with("beta") || name.ends_with("bias") ||
               is_adapter(name);
    }

    /// Whether the layers lie in a named module, so that the top of the file is not theirs.
    static bool shares_file(const std::vector<stored_layer>& chosen) {
        return std::ranges::none_of(chosen,
                                    [](const auto& layer) { return layer.parent().empty(); });
    }

    /// The file's own tensors, and counters: a batch normalisation's, and the profiler thop's.
    static bool is_bookkeeping(const std::string& name) {
        const std::string part = name.substr(name.rfind('.') + 1);
        return name == "codes" || name.starts_with("check.") || part == "num_batches_tracked" ||
               part == "total_ops" || part == "total_params";
    }

    bool is_named_for_role(const std::string& module) const {
        const std::size_t start = module.rfind('.', module.size() - 2) + 1;
        const std::string name = '_' + module.substr(start);
        return name.find('_' + word_) != name.npos;
    }

    /// A name such as decoder_scale, or a single number's such as output_scale or temperature.
    bool suggests_use(const std::string& name, bool scalar) const {
        std::string words = '_' + name + '_';
        std::ranges::replace(words, '.', '_');
        const auto has = [&](const std::string& word) {
            return words.find('_' + word + '_') != words.npos;
        };
        const auto names_role = [&](const std::string& word) {
            return has(word) || has(word + "oder");
        };
        return names_role(word_) || (scalar && !names_role("dec") && !names_role("enc") &&
                                     (has("scale") || has("gain") || has("temperature")));
    }

    /// The innermost module that a tensor shares with chosen layers decides. It is the network's
    /// own if it is named so, or has no other dense layer. Dense layers may be left out on purpose,
    /// as a variance head is, or the encoder's half of a Sequential.
    place_in locate(const std::string& name, bool dense) const {
        std::string module;
        place at;
        bool own = false;
        bool listed = false;
        for_each_module(name, [&](const std::string& outer, place next) {
            if (const auto found = modules_.find(outer); found != modules_.end()) {
                module = outer;
                at = next;
                listed = listed || found->second.listed;
                own = own || (!outer.empty() &&
                              (found->second.others.empty() || is_named_for_role(outer)));
            }
        });
        const module_parts& parts = modules_.at(module);
        if (listed) {
            return place_in::network;
        }
        const auto first = parts.chosen.upper_bound(std::nullopt);
        if (at && first != parts.chosen.end()) {
            const bool direct = name.find('.', module.size()) == name.rfind('.');
            const place last = *parts.chosen.rbegin();
            const auto other = parts.others.upper_bound(std::nullopt);
            const bool beyond = (at < *first && other != parts.others.end() && *other < *first) ||
                                (at > last && parts.others.upper_bound(last) != parts.others.end());
            return beyond            ? place_in::nothing
                   : dense && direct ? place_in::own_module
                                     : place_in::network;
        }
        if (own) {
            return dense ? place_in::own_module : place_in::network;
        }
        return place_in::shared_module;
    }

    std::string word_; ///< "dec" or "enc".
    std::map<std::string, module_parts> modules_;
};

} // namespace jeffreys::detail
