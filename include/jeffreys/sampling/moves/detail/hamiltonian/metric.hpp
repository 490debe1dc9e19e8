#pragma once

#include <jeffreys/core/types.hpp>

namespace jeffreys::detail {

/// A view of a factor L of the positions' covariance. Paths run in coordinates whitened by it.
class euclidean_metric {
public:
    euclidean_metric(double* numbers, Index dimension, bool dense)
        : dense_(dense), factor_(numbers, dimension, dense ? dimension : 1) {}

    bool is_set() const { return factor_(0, 0) != 0; }
    double width(Index i) const { return factor_.row(i).norm(); }

    /// Leaves coordinate i uncorrelated with the earlier ones.
    void set_width(Index i, double value) {
        factor_.row(i).setZero();
        factor_(i, dense_ ? i : 0) = value;
    }

    void set_factor(const Eigen::Map<matrix>& lower) { factor_ = lower; }

    /// out = L in
    void to_position(const vector_view& in, vector_ref out) const {
        if (dense_) {
            out.noalias() = factor_.lazyProduct(in);
        } else {
            out = diagonal().cwiseProduct(in);
        }
    }

    /// out = L' in
    void to_force(const vector_view& in, vector_ref out) const {
        if (dense_) {
            out.noalias() = factor_.transpose().lazyProduct(in);
        } else {
            out = diagonal().cwiseProduct(in);
        }
    }

    /// x = L^-1 x
    void whiten(vector_ref x) const {
        for (Index i = 0; i < x.size(); ++i) {
            x[i] = dense_ ? (x[i] - factor_.row(i).head(i).dot(x.head(i))) / factor_(i, i)
                          : x[i] / factor_(i, 0);
        }
    }

private:
    Eigen::Map<const vector> diagonal() const { return {factor_.data(), factor_.rows()}; }

    bool dense_;
    Eigen::Map<matrix> factor_; // d by d, or d by 1 for a diagonal one
};

} // namespace jeffreys::detail
