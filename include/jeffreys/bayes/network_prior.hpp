#pragma once

// Priors over networks, scaled so that they have a limit as the layers widen (Neal 1996).

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/model/dense_layer.hpp>
#include <jeffreys/model/network.hpp>

#include <boost/random/student_t_distribution.hpp>

#include <cmath>
#include <concepts>
#include <utility>
#include <vector>

namespace jeffreys {

/// Independent weights, each `scale` times a Student-t. Infinite degrees of freedom are Gaussian.
struct weight_prior {
    double scale = 1; ///< 0 leaves the group out.
    double degrees_of_freedom = infinity;
};

struct layer_prior {
    Index units = 1;
    activation function{};
    weight_prior weights{}; ///< Into the layer. After the first, `width_factor` scales them too.
    weight_prior biases{};
};

struct network_prior {
    Index inputs = 1;
    std::vector<layer_prior> layers{}; ///< The last is the output.
};

/// What makes a sum over `width` units converge: to a stable law under 2 degrees of freedom, and
/// otherwise to a Gaussian whose variance is that of one unit.
inline double width_factor(Index width, double degrees_of_freedom = infinity) {
    const auto q = static_cast<double>(width);
    const double alpha = degrees_of_freedom;
    detail::require(width > 0 && alpha > 0, "a layer of ", width, " units has weights of ", alpha,
                    " degrees of freedom; both must be positive");
    if (alpha < 2) {
        return std::pow(q, -1 / alpha);
    }
    if (alpha == 2) {
        return width == 1 ? 1 : 1 / std::sqrt(q * std::log(q));
    }
    return std::sqrt((1 - 2 / alpha) / q);
}

namespace detail {

inline void check_prior(const network_prior& prior) {
    constexpr Index max_weights = Index{1} << 28;
    require(prior.inputs > 0 && !prior.layers.empty(), "a prior has ", prior.inputs, " inputs and ",
            prior.layers.size(), " layers; give at least one of each");
    Index fan_in = prior.inputs;
    for (const layer_prior& layer : prior.layers) {
        require(layer.units > 0 && layer.units <= max_weights / fan_in, "a layer has ", layer.units,
                " units of ", fan_in, " inputs; give it 1 to ", max_weights, " weights");
        for (const weight_prior& group : {layer.weights, layer.biases}) {
            require(group.scale >= 0 && group.scale < infinity && group.degrees_of_freedom > 0,
                    "a group of weights has scale ", group.scale, " and ", group.degrees_of_freedom,
                    " degrees of freedom; give a finite scale of 0 or more, and degrees above 0");
        }
        fan_in = layer.units;
    }
}

template <std::floating_point Scalar>
matrix_of<Scalar> draw_weights(Index rows, Index columns, const weight_prior& group, double factor,
                               random_stream& random) {
    matrix_of<Scalar> weights(rows, columns);
    const double alpha = group.degrees_of_freedom;
    for (Scalar& weight : weights.template reshaped<Eigen::RowMajor>()) {
        const double standard = alpha == infinity
                                    ? random.normal()
                                    : boost::random::student_t_distribution<double>(alpha)(random);
        weight = static_cast<Scalar>(factor * group.scale * standard);
    }
    require(weights.allFinite(), "a weight of scale ", group.scale, " and ", alpha,
            " degrees of freedom overflowed; give lighter tails, or draw in double");
    return weights;
}

} // namespace detail

/// One network from the prior. It is a decoder like any other.
template <std::floating_point Scalar = double>
network<Scalar> draw_network(const network_prior& prior, random_stream& random) {
    detail::check_prior(prior);
    std::vector<dense_layer<Scalar>> layers;
    Index fan_in = prior.inputs;
    for (const auto& [units, function, weights, biases] : prior.layers) {
        const double factor = layers.empty() ? 1 : width_factor(fan_in, weights.degrees_of_freedom);
        layers.push_back({detail::draw_weights<Scalar>(units, fan_in, weights, factor, random),
                          detail::draw_weights<Scalar>(units, 1, biases, 1, random), function});
        fan_in = units;
    }
    return network<Scalar>(std::move(layers));
}

} // namespace jeffreys
