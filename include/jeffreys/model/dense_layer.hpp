#pragma once

#include <jeffreys/core/detail/point_sizes.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/activation.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <vector>

namespace jeffreys {

/// Maps x to function(weight * x + bias).
template <std::floating_point Scalar>
struct dense_layer {
    matrix_of<Scalar> weight; ///< outputs by inputs
    vector_of<Scalar> bias;
    activation function;
};

namespace detail {

template <std::floating_point Scalar>
bool all_finite(const Scalar* values, Index count) {
    return std::all_of(values, values + count, [](Scalar x) { return std::isfinite(x); });
}

template <std::floating_point Scalar>
void check_layers(const std::vector<dense_layer<Scalar>>& layers) {
    require(!layers.empty(), "a network has no layers; give at least one");
    for (std::size_t k = 0; k < layers.size(); ++k) {
        const auto& [weight, bias, function] = layers[k];
        require(weight.size() > 0, "layer ", k,
                " has an empty weight; give it at least one unit and one input");
        require(bias.size() == weight.rows(), "layer ", k, " has a weight of ", weight.rows(),
                " by ", weight.cols(), " and a bias of size ", bias.size(),
                "; give the weight as outputs by inputs, and one bias per output");
        const Index given = k > 0 ? layers[k - 1].weight.rows() : weight.cols();
        require(weight.cols() == given, "layer ", k, " takes ", weight.cols(),
                " inputs, but the layer before it gives ", given,
                "; check the order of the layers, and that each weight is outputs by inputs");
        require(all_finite(weight.data(), weight.size()) && all_finite(bias.data(), bias.size()) &&
                    std::isfinite(function.slope),
                "layer ", k, " holds a NaN or an infinity; its training may have diverged");
    }
}

template <std::floating_point To, std::floating_point From>
std::vector<dense_layer<To>> cast_layers(const std::vector<dense_layer<From>>& layers) {
    std::vector<dense_layer<To>> result;
    result.reserve(layers.size());
    for (const auto& [weight, bias, function] : layers) {
        result.push_back({weight.template cast<To>(), bias.template cast<To>(), function});
    }
    return result;
}

} // namespace detail
} // namespace jeffreys
