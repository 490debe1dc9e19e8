#pragma once

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/dense_layer.hpp>
#include <jeffreys/training/detail/backpropagation.hpp>
#include <jeffreys/training/detail/unit_blocks.hpp>
#include <jeffreys/training/options.hpp>

namespace jeffreys::detail {

/// The map x -> P (x - mean), with P = (C + floor)^(-1/2) for the examples' covariance C, or for
/// its diagonal. The floor, a tenth of the mean variance, keeps a blank pixel from being magnified.
class whitener {
public:
    using batch = matrix_of<float>;

    whitener(whitening form, const batch& examples, const executor_view& runner) : form_(form) {
        if (form == whitening::none) {
            return;
        }
        const auto count = static_cast<float>(examples.rows());
        mean_ = examples.cast<double>().colwise().mean().cast<float>();
        const batch centred = examples.rowwise() - mean_.transpose();
        vector variances = centred.cast<double>().colwise().squaredNorm() / count;
        const double floor = variances.mean() / 10;
        require(floor > 0, "all examples are the same, so they cannot be whitened");
        if (form == whitening::zca) {
            batch products(centred.cols(), centred.cols());
            for_unit_blocks(runner, centred.cols(), [&](Index first, Index size) {
                products.middleRows(first, size).noalias() =
                    centred.middleCols(first, size).transpose() * centred;
            });
            axes_ = (products / count).cast<double>();
            axes_.diagonal().array() += floor;
            rotate_to_singular_vectors(axes_);
            variances = axes_.rowwise().norm();
            axes_.array().colwise() /= variances.array();
        } else {
            variances.array() += floor;
        }
        scales_ = variances.array().rsqrt();
    }

    batch whiten(const batch& examples, const executor_view& runner) const {
        const batch centred = examples.rowwise() - mean_.transpose();
        if (form_ == whitening::standard) {
            return centred * scales_.cast<float>().asDiagonal();
        }
        const batch map = times_power(batch::Identity(mean_.size(), mean_.size()), 1);
        return apply_layers({{map, vector_of<float>::Zero(mean_.size()), {}}}, centred, runner);
    }

    bool active() const { return form_ != whitening::none; }

    /// Turns a layer that takes whitened examples into the same function of plain ones.
    void fold(dense_layer<float>& layer) const {
        if (active()) {
            layer.weight = times_power(layer.weight, 1);
            layer.bias -= layer.weight.lazyProduct(mean_);
        }
    }

    /// The reverse of `fold`.
    void unfold(dense_layer<float>& layer) const {
        if (active()) {
            layer.bias += layer.weight.lazyProduct(mean_);
            layer.weight = times_power(layer.weight, -1);
        }
    }

private:
    /// weight * P^power
    batch times_power(const batch& weight, double power) const {
        const vector factors = scales_.array().pow(power);
        const matrix exact = weight.cast<double>();
        if (form_ == whitening::standard) {
            return (exact * factors.asDiagonal()).cast<float>();
        }
        return multiply(multiply(exact, axes_.transpose()) * factors.asDiagonal(), axes_)
            .cast<float>();
    }

    whitening form_;
    vector_of<float> mean_;
    matrix axes_; // of the covariance, one a row
    vector scales_;
};

} // namespace jeffreys::detail
