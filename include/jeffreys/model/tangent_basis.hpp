#pragma once

#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace jeffreys::detail {

/// Replaces tangents whose units differ wildly in scale by a well-conditioned basis of their span.
///
/// A Jacobian formed as a plain product loses every direction that only saturated units see. So
/// the scales stay apart, as logarithms, and only choose the pivots of a Gaussian elimination on
/// the unscaled tangents: the rank-revealing decomposition of a graded matrix.
class tangent_basis {
public:
    tangent_basis(Index dimension, Index units)
        : ratios_(dimension, units), scales_(dimension, units), mixing_(dimension, dimension),
          pivots_(dimension), largest_(units), noise_(units) {}

    /// `tangents` has one tangent a row, and column i stands for exp(-decay[i]) times itself. It
    /// was summed from terms of total size magnitude[i], which sets its rounding noise.
    /// On return the scales are multiplied in and no entry is above 1. The result is the log
    /// volume that was taken out, or -inf if the tangents are dependent to within their noise.
    double rebase(matrix_ref tangents, const vector_view& decay, const vector_view& magnitude) {
        const Index dimension = ratios_.rows();
        ratios_ = tangents;
        mixing_.setIdentity();
        noise_ = 16 * static_cast<double>(dimension) * std::numeric_limits<double>::epsilon() *
                 magnitude;
        double log_volume = 0;
        for (Index k = 0; k < dimension; ++k) {
            const Index unit = pivots_[k] = choose_unit(k, decay);
            if (unit < 0) {
                return -infinity;
            }
            log_volume += std::log(std::abs(eliminate(k, unit))) - decay[unit];
            const double pivot_noise = noise_[unit];
            for (Index i = 0; i < ratios_.cols(); ++i) {
                const double log_scale = std::min(decay[unit] - decay[i], 700.0);
                scales_(k, i) = largest_[i] > 0 && log_scale > -700 ? std::exp(log_scale) : 0;
                tangents(k, i) = ratios_(k, i) * scales_(k, i);
                noise_[i] = std::max(noise_[i], pivot_noise * std::abs(ratios_(k, i)));
            }
        }
        return log_volume;
    }

    /// Turns a log volume's derivative by the tangents that `rebase` gave into that by the tangents
    /// it took. `scratch` has their shape.
    void pull_back(matrix_ref cotangents, matrix_ref scratch) const {
        scratch = cotangents.cwiseProduct(scales_);
        cotangents.setZero();
        for (Index k = 0; k < ratios_.rows(); ++k) {
            // At an earlier pivot this is noise times a huge scale. But adding one tangent to
            // another changes no volume, and that fixes the entry.
            for (Index j = k - 1; j >= 0; --j) {
                scratch(k, pivots_[j]) = -scratch.row(k).dot(ratios_.row(j));
            }
            for (Index j = 0; j < ratios_.rows(); ++j) {
                cotangents.row(j) += mixing_(k, j) * scratch.row(k);
            }
        }
    }

private:
    // The unit with the largest scaled entry from row k on, or -1. Clears the units that hold only
    // noise, for that noise may outweigh the true entries of a more saturated one.
    Index choose_unit(Index k, const vector_view& decay) {
        largest_.setZero();
        for (Index j = k; j < ratios_.rows(); ++j) {
            largest_ = largest_.cwiseMax(ratios_.row(j).transpose().cwiseAbs());
        }
        Index best = -1;
        double best_size = -infinity;
        for (Index i = 0; i < ratios_.cols(); ++i) {
            if (largest_[i] > 0 && largest_[i] <= noise_[i]) {
                ratios_.col(i).tail(ratios_.rows() - k).setZero();
                largest_[i] = 0;
            }
            // log x <= x - 1, which spares most units their logarithm.
            if (largest_[i] > 0 && largest_[i] - 1 - decay[i] > best_size) {
                const double size = std::log(largest_[i]) - decay[i];
                best = size > best_size ? i : best;
                best_size = std::max(size, best_size);
            }
        }
        return best;
    }

    // Leaves 1 in row k of the unit's column and zeros below it. Returns the pivot.
    double eliminate(Index k, Index unit) {
        Index row = k;
        while (std::abs(ratios_(row, unit)) < largest_[unit]) {
            ++row;
        }
        const double pivot = ratios_(row, unit);
        for (matrix* rows : {&mixing_, &ratios_}) {
            rows->row(k).swap(rows->row(row));
            rows->row(k) /= pivot;
        }
        for (Index j = k + 1; j < ratios_.rows(); ++j) {
            const double share = ratios_(j, unit);
            mixing_.row(j) -= share * mixing_.row(k);
            ratios_.row(j) -= share * ratios_.row(k);
        }
        return pivot;
    }

    matrix ratios_; // mixing_ times the given tangents
    matrix scales_; // the new tangents are ratios_ .* scales_
    matrix mixing_;
    std::vector<Index> pivots_;
    vector largest_;
    vector noise_;
};

/// The reciprocal of each column's largest entry, to a power of two: units for the coordinates in
/// which no tangent looks like another's rounding noise.
inline vector column_scales(const matrix_view& columns) {
    vector scales(columns.cols());
    for (Index j = 0; j < columns.cols(); ++j) {
        const double largest = columns.col(j).cwiseAbs().maxCoeff();
        scales[j] = std::isnormal(largest) ? std::ldexp(1.0, -std::ilogb(largest)) : 1;
    }
    return scales;
}

} // namespace jeffreys::detail
