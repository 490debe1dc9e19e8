#pragma once

#include <jeffreys/bayes/unit_products.hpp>
#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <cstddef>
#include <vector>

namespace jeffreys {

/// An infinite layer of hidden units, with the scales of the weights and biases that follow it.
struct kernel_layer {
    kernel_unit unit = kernel_unit::tanh;
    double weight_scale = 1;
    double bias_scale = 1;
};

/// An infinitely wide network. The first layer's sums have the covariance
/// bias_scale^2 + sum_j input_scales[j]^2 x_j x'_j, and each hidden layer f turns a covariance into
/// bias_scale^2 + weight_scale^2 E[f(u) f(v)].
struct kernel_scales {
    vector input_scales;
    double bias_scale = 1;
    std::vector<kernel_layer> layers{};
};

namespace detail {

/// A set of points with all that can be known of each alone, so that a pair costs little.
/// Rows of covariances are padded to whole packs.
class kernel_points {
public:
    kernel_points(const kernel_scales& scales, const matrix_view& points)
        : scales_(scales), count_(points.rows()) {
        require(points.cols() == scales.input_scales.size(), "points have ", points.cols(),
                " coordinates, but the kernel takes ", scales.input_scales.size(),
                "; give one point a row");
        scaled_.setZero(points.cols(), padded(count_));
        scaled_.leftCols(count_) = scales.input_scales.asDiagonal() * points.transpose();
        variances_ = scaled_.colwise().squaredNorm().array() + square(scales.bias_scale);
        for (const kernel_layer& layer : scales.layers) {
            const unit_products& products = products_.emplace_back(layer.unit, variances_);
            for (Index j = 0; j < variances_.size(); j += lanes<double>) {
                const auto own = products.run_from(j);
                store(&variances_[j], leave(layer, products.value(own, own, load(&variances_[j]))));
            }
        }
    }

    static Index padded(Index count) { return divide_up(count, lanes<double>) * lanes<double>; }
    static double square(double x) { return x * x; }

    /// Inputs by points, each input times its scale.
    const matrix& scaled() const { return scaled_; }
    const unit_products& products(std::size_t layer) const { return products_[layer]; }
    vector output_variances() const { return variances_.head(count_); }

    /// The covariances in the first layer's sums, of point i with the leading points of `others`.
    void first_row(Index i, const kernel_points& others, vector_ref row) const {
        row.setConstant(square(scales_.bias_scale));
        for (Index input = 0; input < scaled_.rows(); ++input) {
            row += scaled_(input, i) * others.scaled_.row(input).head(row.size()).transpose();
        }
    }

    /// Takes such a row through one hidden layer.
    void next_row(std::size_t layer, Index i, const kernel_points& others, vector_ref row) const {
        const auto own = products_[layer].repeated(i);
        for (Index j = 0; j < row.size(); j += lanes<double>) {
            const auto theirs = others.products_[layer].run_from(j);
            store(&row[j],
                  leave(scales_.layers[layer], products_[layer].value(own, theirs, load(&row[j]))));
        }
    }

    void output_row(Index i, const kernel_points& others, vector_ref row) const {
        first_row(i, others, row);
        for (std::size_t layer = 0; layer < products_.size(); ++layer) {
            next_row(layer, i, others, row);
        }
    }

private:
    static pack<double> leave(const kernel_layer& layer, pack<double> product) {
        return square(layer.bias_scale) + square(layer.weight_scale) * product;
    }

    const kernel_scales& scales_;
    Index count_;
    matrix scaled_;
    vector variances_;
    std::vector<unit_products> products_;
};

} // namespace detail
} // namespace jeffreys
