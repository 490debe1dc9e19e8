#pragma once

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/dot_rows.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

namespace jeffreys::detail {

/// The Cholesky factor L of the Gram matrix g = T T' of some tangents, in double, and its inverse.
/// For a rank under the dimension, g's leading eigenvectors over their roots stand in for L^-1.
template <real Scalar>
class gram_factor {
public:
    gram_factor(Index dimension, Index rank, Index widest)
        : dimension_(dimension), rank_(rank), widened_(std::max<Index>(dimension, 4), widest),
          tableau_(dimension, 2 * dimension + 4), whitening_(dimension, dimension),
          diagonal_(dimension), counting_(padded(dimension)) {
        std::iota(counting_.begin(), counting_.end(), Index{0});
    }

    /// Returns log det L, or -inf if g is not positive definite.
    double factor(row_span<const Scalar> tangents, Index width) {
        if (rank_ < dimension_ && std::same_as<Scalar, double>) {
            return factor_without_squaring(tangents, width);
        }
        for (Index c = 0; c < dimension_; ++c) {
            convert(tangents[c], width, widened_[c]);
        }
        for (Index end = dimension_; end > 0; end -= 4) { // the upper triangle
            const Index first = std::max<Index>(end - 4, 0);
            dot_rows(widened_.read(), std::span(counting_).subspan(first, 4), widened_.read(), end,
                     width, tableau_.write().from(0, first));
        }
        for (Index k = 0; k < dimension_; ++k) {
            diagonal_[k] = tableau_[k][k];
            std::fill_n(tableau_[k] + dimension_, dimension_, 0.0);
            tableau_[k][dimension_ + k] = 1;
        }
        if (rank_ < dimension_) {
            return factor_leading();
        }
        if (!reduce_by_cholesky(tableau_.write(), dimension_, 2 * dimension_)) {
            return -infinity;
        }
        double log_volume = 0;
        for (Index k = 0; k < dimension_; ++k) {
            log_volume += std::log(tableau_[k][k]);
            for (Index j = 0; j <= k; ++j) {
                whitening_[k][j] = static_cast<Scalar>(tableau_[k][dimension_ + j]);
            }
        }
        return log_volume;
    }

    double diagonal(Index k) const { return diagonal_[k]; }

    /// Entry (k, k) of g^-1.
    double inverse_diagonal(Index k) const {
        double sum = 0;
        for (Index j = 0; j < rank_; ++j) {
            sum += static_cast<double>(whitening_[j][k]) * whitening_[j][k];
        }
        return sum;
    }

    /// Entry (j, k) of L^-1.
    Scalar whitening(Index j, Index k) const { return whitening_[j][k]; }

    /// out = L^-1 tangents: the change of coordinates that makes g the identity.
    void whiten(row_span<const Scalar> tangents, Index width, row_span<Scalar> out) const {
        for (Index end = rank_; end > 0; end -= combine_tile_height) {
            const Index first = std::max<Index>(end - combine_tile_height, 0);
            combine_rows(tangents, {rank_ < dimension_ ? dimension_ : end},
                         whitening_.read().from(first), end - first, width, out.from(first));
        }
    }

private:
    double factor_leading() {
        const double size = *std::ranges::max_element(diagonal_);
        matrix axes(dimension_, dimension_);
        for (Index k = 0; k < dimension_; ++k) {
            for (Index j = k; j < dimension_; ++j) {
                axes(k, j) = axes(j, k) = tableau_[k][j] / size;
            }
        }
        if (!axes.allFinite()) {
            return -infinity;
        }
        rotate_to_singular_vectors(axes);
        for (Index k = 0; k < rank_; ++k) {
            axes.row(k) /= std::sqrt(axes.row(k).norm());
        }
        return take_axes(axes, std::sqrt(size), 1e-7); // the root of g's rounding
    }

    // With T = L Q, the singular values are those of L, and the axes those of its columns.
    double factor_without_squaring(row_span<const Scalar> tangents, Index width) {
        matrix rows = matrix::Zero(dimension_, std::max(width, dimension_));
        copy_block(tangents, dimension_, width, span_of(rows));
        const double size = rows.cwiseAbs().maxCoeff();
        if (!std::isnormal(size) || !rows.allFinite()) {
            return -infinity;
        }
        rows /= size;
        random_stream random(0, 0);
        matrix axes = orthonormalise_rows(rows, random).transpose();
        rotate_to_singular_vectors(axes);
        for (Index k = 0; k < dimension_; ++k) {
            diagonal_[k] = std::pow(size * axes.col(k).norm(), 2);
        }
        return take_axes(axes, size,
                         16 * static_cast<double>(dimension_) *
                             std::numeric_limits<double>::epsilon());
    }

    // Each row is an axis times its singular value over `size`. Shares under `floor` are noise.
    double take_axes(const matrix& axes, double size, double floor) {
        double log_volume = 0;
        for (Index k = 0; k < rank_; ++k) {
            const double value = axes.row(k).norm();
            if (!(value > floor * axes.row(0).norm())) {
                return -infinity;
            }
            log_volume += std::log(value) + std::log(size);
            for (Index j = 0; j < dimension_; ++j) {
                whitening_[k][j] = static_cast<Scalar>(axes(k, j) / value / value / size);
            }
        }
        return log_volume;
    }

    Index dimension_;
    Index rank_;
    padded_rows<double> widened_;
    padded_rows<double> tableau_;
    padded_rows<Scalar> whitening_;
    std::vector<double> diagonal_;
    std::vector<Index> counting_;
};

} // namespace jeffreys::detail
