#pragma once

// Which tensors depend on which.

#include <jeffreys/io/detail/onnx/flatten.hpp>
#include <jeffreys/io/graph_options.hpp>

namespace jeffreys::detail::onnx {

inline bool is_random(const node& one) {
    return is_one_of(one.kind, {"RandomNormal", "RandomNormalLike", "RandomUniform",
                                "RandomUniformLike", "Bernoulli", "Multinomial"});
}

/// False if the input is left out, or only its shape or type matters.
inline bool reads_values(const node& one, std::size_t input) {
    return !one.inputs[input].empty() && !(one.kind == "CastLike" && input == 1) &&
           !is_one_of(one.kind,
                      {"Shape", "Size", "EyeLike", "RandomNormalLike", "RandomUniformLike"});
}

inline bool reads_any(const node& one, const name_set& tensors) {
    for (std::size_t k = 0; k < one.inputs.size(); ++k) {
        if (tensors.contains(one.inputs[k]) && reads_values(one, k)) {
            return true;
        }
    }
    return false;
}

/// Those at which the search for a tensor's sources stops.
inline name_set names_in(const graph_options& cut) {
    name_set names{cut.input};
    for (const auto& entry : cut.fixed) {
        names.insert(entry.first);
    }
    return names;
}

/// What a tensor's values are computed from, back as far as the cuts.
struct ancestry {
    ancestry(const body& main, const std::string& target, const name_set& cuts) : tensors{target} {
        for (Index last = std::ssize(main.nodes) - 1; last >= 0; --last) {
            const node* const one = &main.nodes[last];
            if (std::ranges::any_of(one->outputs, [&](const std::string& name) {
                    return tensors.contains(name) && !cuts.contains(name);
                })) {
                nodes.push_back(one);
                for (std::size_t k = 0; k < one->inputs.size(); ++k) {
                    if (reads_values(*one, k)) {
                        tensors.insert(one->inputs[k]);
                    }
                }
            }
        }
        std::ranges::reverse(nodes);
    }

    name_set tensors;               ///< With the target itself.
    std::vector<const node*> nodes; ///< In running order.
};

} // namespace jeffreys::detail::onnx
