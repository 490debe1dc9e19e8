#pragma once

#include <jeffreys/bayes/kernel_points.hpp>
#include <jeffreys/bayes/network_prior.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/activation.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <utility>

namespace jeffreys {

/// The covariance of a Gaussian process: within a set of points, between two sets, and at each
/// point alone. A set has one point a row.
template <class Kernel>
concept covariance_kernel = requires(const Kernel& kernel, const matrix_view& points) {
    { kernel(points) } -> std::convertible_to<matrix>;
    { kernel(points, points) } -> std::convertible_to<matrix>;
    { kernel.variances(points) } -> std::convertible_to<vector>;
};

namespace detail {

inline kernel_unit unit_of(const activation& function) {
    using enum activation::kind;
    require(function.type == tanh || function.type == sigmoid || function.type == relu,
            "there is no kernel for ", to_string(function), " units; use tanh, sigmoid or relu");
    return function.type == tanh      ? kernel_unit::tanh
           : function.type == sigmoid ? kernel_unit::sigmoid
                                      : kernel_unit::relu;
}

inline kernel_scales limit_scales(const network_prior& prior) {
    check_prior(prior);
    const auto& layers = prior.layers;
    require(layers.back().function.type == activation::kind::linear,
            "only a linear output is a Gaussian process; make the last layer linear");
    kernel_scales scales{vector::Constant(prior.inputs, layers[0].weights.scale),
                         layers[0].biases.scale};
    for (std::size_t k = 0; k < layers.size(); ++k) {
        const double freedom = layers[k].weights.degrees_of_freedom;
        require(layers[k].biases.degrees_of_freedom == infinity &&
                    (k == 0 ? freedom == infinity : freedom >= 2),
                "the limit of this prior is no Gaussian process; give Gaussian biases and input "
                "weights, and 2 or more degrees of freedom to the other weights");
        if (k > 0) {
            scales.layers.push_back(
                {unit_of(layers[k - 1].function), layers[k].weights.scale, layers[k].biases.scale});
        }
    }
    return scales;
}

} // namespace detail

/// The covariance of each output of an infinitely wide network, of any depth.
class limit_kernel {
public:
    explicit limit_kernel(kernel_scales scales) : scales_(std::move(scales)) {
        const auto usable = [](double scale) { return scale >= 0 && std::isfinite(scale); };
        detail::require(scales_.input_scales.size() > 0, "a kernel needs a scale for each input");
        detail::require(std::ranges::all_of(scales_.input_scales, usable) &&
                            usable(scales_.bias_scale) &&
                            std::ranges::all_of(scales_.layers,
                                                [&](const kernel_layer& layer) {
                                                    return usable(layer.weight_scale) &&
                                                           usable(layer.bias_scale);
                                                }),
                        "a kernel's scales must be finite and 0 or more");
    }

    /// The limit of a prior as its hidden layers widen.
    explicit limit_kernel(const network_prior& prior) : limit_kernel(detail::limit_scales(prior)) {}

    const kernel_scales& scales() const { return scales_; }

    vector variances(const matrix_view& points) const {
        return detail::kernel_points(scales_, points).output_variances();
    }

    /// Exactly symmetric, for half the work of `(*this)(points, points)`.
    matrix operator()(const matrix_view& points) const {
        const detail::kernel_points all(scales_, points);
        matrix gram(points.rows(), points.rows());
        vector row(detail::kernel_points::padded(points.rows()));
        for (Index i = 0; i < gram.rows(); ++i) {
            detail::interruption_point();
            all.output_row(i, all, row.head(detail::kernel_points::padded(i + 1)));
            gram.row(i).head(i + 1) = row.head(i + 1);
            gram.col(i).head(i) = row.head(i);
        }
        return gram;
    }

    matrix operator()(const matrix_view& rows, const matrix_view& columns) const {
        const detail::kernel_points left(scales_, rows);
        const detail::kernel_points right(scales_, columns);
        matrix covariances(rows.rows(), columns.rows());
        vector row(detail::kernel_points::padded(columns.rows()));
        for (Index i = 0; i < rows.rows(); ++i) {
            detail::interruption_point();
            left.output_row(i, right, row);
            covariances.row(i) = row.head(columns.rows());
        }
        return covariances;
    }

private:
    kernel_scales scales_;
};

static_assert(covariance_kernel<limit_kernel>);

} // namespace jeffreys
