#pragma once

#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/model/dense_layer.hpp>

#include <cmath>
#include <cstddef>
#include <string_view>
#include <vector>

namespace testing {

/// Layers of the given sizes, inputs first, which take the activations in turn. The weights are
/// exact in float, so that a network is the same function in either precision.
inline std::vector<jeffreys::dense_layer<double>>
random_layers(const std::vector<jeffreys::Index>& sizes,
              const std::vector<std::string_view>& activations, jeffreys::random_stream& random) {
    std::vector<jeffreys::dense_layer<double>> layers;
    for (std::size_t k = 0; k + 1 < sizes.size(); ++k) {
        const double scale = 1.5 / std::sqrt(static_cast<double>(sizes[k]));
        layers.push_back(
            {(scale * random.normals(sizes[k + 1], sizes[k])).cast<float>().cast<double>(),
             (0.5 * random.normals(sizes[k + 1], 1)).cast<float>().cast<double>(),
             jeffreys::parse_activation(activations[k % activations.size()])});
    }
    return layers;
}

inline const std::vector<std::string_view>& every_activation() {
    static const std::vector<std::string_view> names{
        "linear", "sigmoid", "tanh", "relu", "leaky_relu:0.25", "elu", "softplus", "gelu", "silu"};
    return names;
}

} // namespace testing
