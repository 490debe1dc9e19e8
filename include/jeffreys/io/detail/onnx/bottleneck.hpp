#pragma once

// Where the code of a whole autoencoder lies.

#include <jeffreys/io/detail/onnx/survey.hpp>

namespace jeffreys::detail::onnx {

inline bool is_layer(const node& one) {
    return is_one_of(one.kind, {"Gemm", "MatMul", "Conv", "ConvTranspose", "Einsum"});
}

/// Whether one could be a reconstruction of the other, in grey or with its variances.
inline bool are_comparable(Index size, Index other) {
    return size > 0 && other > 0 && size <= 4 * other && other <= 4 * size;
}

/// A tensor through which alone the output depends on the input.
struct narrows {
    std::string name;
    Index layers_before;
    bool is_draw; ///< Noise has entered it since the last layer.
};

/// In running order. None lies before a quantisation, nor among the layers after a draw.
inline std::vector<narrows> all_narrows(const body& main, survey& shapes, const std::string& input,
                                        const std::string& output, Index& layers) {
    const ancestry needed(main, output, {});
    name_set reached{input};
    std::map<std::string, const node*> last_use;
    for (const node* one : needed.nodes) {
        if (reads_any(*one, reached)) {
            for (std::size_t k = 0; k < one->inputs.size(); ++k) {
                if (reached.contains(one->inputs[k]) && reads_values(*one, k)) {
                    last_use[one->inputs[k]] = one;
                }
            }
            reached.insert(one->outputs.begin(), one->outputs.end());
        }
    }
    std::vector<narrows> found;
    name_set live{input};
    name_set noisy;
    bool sampled = false;
    for (const node* one : needed.nodes) {
        const bool draws = is_random(*one) && shapes.size(one->outputs[0]) < shapes.size(input);
        if (draws || (!is_layer(*one) && reads_any(*one, noisy))) {
            noisy.insert(one->outputs.begin(), one->outputs.end());
        }
        if (!reads_any(*one, live)) {
            continue;
        }
        layers += is_layer(*one) ? 1 : 0;
        sampled = sampled || noisy.contains(one->outputs[0]);
        if (is_one_of(one->kind, {"ArgMin", "ArgMax", "Round", "Floor", "Sign", "TopK"})) {
            found.clear();
        }
        for (const std::string& name : one->inputs) {
            if (last_use.contains(name) && last_use.at(name) == one) {
                live.erase(name);
            }
        }
        for (const std::string& name : one->outputs) {
            if (last_use.contains(name)) {
                live.insert(name);
            }
        }
        if (live.size() == 1 && (!sampled || noisy.contains(*live.begin()))) {
            found.push_back({*live.begin(), layers, sampled});
        }
    }
    if (sampled) {
        std::erase_if(found, [](const narrows& one) { return !one.is_draw; });
    }
    return found;
}

/// The draw of a variational autoencoder, or else the narrowest tensor as the next layer takes it.
/// It has layers on both sides, and is smaller than both ends. Empty if there is none.
inline std::string bottleneck(const body& main, survey& shapes, const std::string& input,
                              const std::string& output) {
    Index layers = 0;
    const std::vector<narrows> all = all_narrows(main, shapes, input, output, layers);
    Index least = std::min(shapes.size(input), shapes.size(output));
    const narrows* best = nullptr;
    for (const narrows& one : all) {
        const auto outline = shapes.find(one.name);
        const Index size = shapes.size(one.name);
        if (!outline || !is_real(outline->type) || size == 0 || one.layers_before == 0 ||
            one.layers_before == layers) {
            continue;
        }
        const bool same_layer = best != nullptr && best->layers_before == one.layers_before;
        const bool later_draw = best != nullptr && one.is_draw && !same_layer;
        if (size < least || later_draw || (size == least && same_layer && !one.is_draw)) {
            least = size;
            best = &one;
        }
    }
    return best != nullptr && least < shapes.size(output) ? best->name : "";
}

} // namespace jeffreys::detail::onnx
