#pragma once

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/dot_rows.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

namespace jeffreys::detail {

/// The Cholesky factor L of the Gram matrix g = T T' of some tangents, in double, and its inverse.
template <real Scalar>
class gram_factor {
public:
    gram_factor(Index dimension, Index widest)
        : dimension_(dimension), widened_(std::max<Index>(dimension, 4), widest),
          tableau_(dimension, 2 * dimension + 4), whitening_(dimension, dimension),
          diagonal_(dimension), counting_(padded(dimension)) {
        std::iota(counting_.begin(), counting_.end(), Index{0});
    }

    /// Returns log det L, or -inf if g is not positive definite.
    double factor(row_span<const Scalar> tangents, Index width) {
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
        for (Index j = k; j < dimension_; ++j) {
            sum += static_cast<double>(whitening_[j][k]) * whitening_[j][k];
        }
        return sum;
    }

    /// Entry (j, k) of L^-1.
    Scalar whitening(Index j, Index k) const { return whitening_[j][k]; }

    /// out = L^-1 tangents: the change of coordinates that makes g the identity.
    void whiten(row_span<const Scalar> tangents, Index width, row_span<Scalar> out) const {
        for (Index end = dimension_; end > 0; end -= combine_tile_height) {
            const Index first = std::max<Index>(end - combine_tile_height, 0);
            combine_rows(tangents, {end}, whitening_.read().from(first), end - first, width,
                         out.from(first));
        }
    }

private:
    Index dimension_;

    padded_rows<double> widened_;
    padded_rows<double> tableau_;
    padded_rows<Scalar> whitening_;
    std::vector<double> diagonal_;
    std::vector<Index> counting_;
};

} // namespace jeffreys::detail
