#pragma once

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/error.hpp>

#include <utility>

namespace jeffreys::detail {

/// A view of a factor C of the positions' covariance. Paths run in coordinates whitened by it.
/// C is lower triangular, or else a diagonal times the layers. A layer is a row [gain, u], which
/// stretches the unit vector u by the gain; the vectors are perpendicular.
class euclidean_metric {
public:
    euclidean_metric(double* numbers, Index dimension, bool dense, matrix* layers)
        : dense_(dense), factor_(numbers, dimension, dense ? dimension : 1), layers_(layers) {
        require(layers->rows() == 0 || layers->cols() == dimension + 1,
                "this state's metric is for another dimension");
    }

    bool is_set() const { return factor_(0, 0) != 0; }
    bool is_dense() const { return dense_; }

    void set_widths(const vector& widths) {
        for (Index i = 0; i < widths.size(); ++i) {
            factor_(i, dense_ ? i : 0) = widths[i];
        }
    }

    void scale(double gain) { factor_ *= gain; }

    /// Of each coordinate, given those before it or without the layers.
    vector widths() const { return dense_ ? vector(factor_.diagonal()) : vector(diagonal()); }

    /// Multiplies the diagonal by the gains, and replaces the layers. Not for a dense metric.
    void reshape(const vector& gains, matrix layers) {
        factor_.col(0).array() *= gains.array();
        *layers_ = std::move(layers);
    }

    /// x = (the layers, or their inverse) x
    void apply_layers(bool inverse, vector_ref x) const {
        for (Index k = 0; k < layer_count(); ++k) {
            const double gain = inverse ? 1 / (*layers_)(k, 0) : (*layers_)(k, 0);
            const Eigen::Map<const vector> u(&(*layers_)(k, 1), x.size());
            add_scaled(x.data(), (gain - 1) * u.dot(x), u.data(), x.size());
        }
    }

    /// C C' = C F F' C', for a dense metric.
    void compose(const matrix& inner) {
        matrix rows = factor_.lazyProduct(inner);
        if (const matrix lower = factor_rows(rows); lower.allFinite() && rows.allFinite()) {
            factor_ = lower;
        }
    }

    /// out = C in
    void to_position(const vector_view& in, vector_ref out) const {
        if (dense_) {
            out.noalias() = factor_.lazyProduct(in);
            return;
        }
        out = in;
        apply_layers(false, out);
        out.array() *= diagonal().array();
    }

    /// out = C' in
    void to_force(const vector_view& in, vector_ref out) const {
        if (dense_) {
            out.noalias() = factor_.transpose().lazyProduct(in);
            return;
        }
        out = diagonal().cwiseProduct(in);
        apply_layers(false, out);
    }

    /// x = C^-1 x
    void whiten(vector_ref x) const {
        for (Index i = 0; i < x.size(); ++i) {
            x[i] = dense_ ? (x[i] - factor_.row(i).head(i).dot(x.head(i))) / factor_(i, i)
                          : x[i] / factor_(i, 0);
        }
        apply_layers(true, x);
    }

private:
    Index layer_count() const { return dense_ ? 0 : layers_->rows(); }
    Eigen::Map<const vector> diagonal() const { return {factor_.data(), factor_.rows()}; }

    bool dense_;
    Eigen::Map<matrix> factor_; // d by d, or d by 1 for a diagonal one
    matrix* layers_;
};

} // namespace jeffreys::detail
