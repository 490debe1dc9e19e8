#pragma once

#include <jeffreys/bayes/kernel_points.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/core/types.hpp>

#include <cstddef>

namespace jeffreys::detail {

/// The derivative of sum(cotangent .* gram) by the logarithm of each scale, in the place of that
/// scale. `gram` is the kernel's matrix at `points`; only the lower triangles are read.
///
/// Rows go backward through the layers one at a time, the last row first: a point's variance is the
/// diagonal entry of its own row, and only later rows have used it.
inline kernel_scales kernel_gradient(const kernel_scales& scales, const matrix_view& points,
                                     const matrix_view& gram, const matrix_view& cotangent) {
    const kernel_points all(scales, points);
    const auto depth = std::ssize(scales.layers);
    const Index width = kernel_points::padded(points.rows());
    kernel_scales gradient{vector::Zero(points.cols()), 0, {}};
    gradient.layers.resize(scales.layers.size(), {.weight_scale = 0, .bias_scale = 0});
    matrix stages = matrix::Zero(depth + 1, width); // the row before each layer, and after the last
    matrix by_variance = matrix::Zero(depth, width);
    vector pull(width);

    for (Index i = points.rows(); i-- > 0;) {
        interruption_point();
        const Index size = kernel_points::padded(i + 1);
        all.first_row(i, all, stages.row(0).head(size));
        for (Index k = 1; k < depth; ++k) {
            stages.row(k).head(size) = stages.row(k - 1).head(size);
            all.next_row(static_cast<std::size_t>(k - 1), i, all, stages.row(k).head(size));
        }
        stages.row(depth).head(i + 1) = gram.row(i).head(i + 1);
        pull.setZero();
        pull.head(i) = 2 * cotangent.row(i).head(i);
        pull[i] = cotangent(i, i);

        for (Index k = depth; k-- > 0;) {
            const auto layer = static_cast<std::size_t>(k);
            const double by_bias =
                2 * kernel_points::square(scales.layers[layer].bias_scale) * pull.head(size).sum();
            gradient.layers[layer].bias_scale += by_bias;
            gradient.layers[layer].weight_scale +=
                2 * stages.row(k + 1).head(size).dot(pull.head(size)) - by_bias;
            pull.head(size) *= kernel_points::square(scales.layers[layer].weight_scale);

            const unit_products& products = all.products(layer);
            const auto own = products.repeated(i);
            pack<double> by_own{};
            for (Index j = 0; j < size; j += lanes<double>) {
                const auto [by_a, by_b, by_c] =
                    products.derivatives(own, products.run_from(j), load(&stages(k, j)));
                const pack<double> weight = load(&pull[j]);
                by_own += weight * by_a;
                store(&by_variance(k, j), load(&by_variance(k, j)) + weight * by_b);
                store(&pull[j], weight * by_c);
            }
            pull[i] += by_variance(k, i) + sum_of_lanes<double>(by_own);
        }

        gradient.bias_scale += 2 * kernel_points::square(scales.bias_scale) * pull.head(size).sum();
        for (Index input = 0; input < points.cols(); ++input) {
            gradient.input_scales[input] += 2 * all.scaled()(input, i) *
                                            all.scaled().row(input).head(size).dot(pull.head(size));
        }
    }
    return gradient;
}

} // namespace jeffreys::detail
