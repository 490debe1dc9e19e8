#pragma once

#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace jeffreys::detail {

/// Replaces tangents whose units differ wildly in scale by a well-conditioned basis of their span.
///
/// A Jacobian formed as a plain product loses every direction that only saturated units see. So
/// the scales stay apart, as logarithms, and only choose the pivots of a Gaussian elimination on
/// the unscaled tangents: the rank-revealing decomposition of a graded matrix.
class tangent_basis {
public:
    tangent_basis() = default;
    explicit tangent_basis(Index max_units)
        : largest_(max_units), ratio_(max_units), noise_(max_units) {}

    /// `tangents` has one tangent a row, and column i stands for exp(-decay[i]) times itself. It
    /// was summed from terms of total size magnitude[i], which sets its rounding noise.
    /// On return the scales are multiplied in and no entry is much above 1. The result is the log
    /// volume that was taken out, or -inf if the tangents are dependent to within their noise.
    double rebase(matrix_ref tangents, const vector_view& decay, const vector_view& magnitude) {
        const Index dimension = tangents.rows();
        const Index units = tangents.cols();
        auto noise = noise_.head(units);
        auto ratio = ratio_.head(units);
        noise = 16 * static_cast<double>(dimension) * std::numeric_limits<double>::epsilon() *
                magnitude.array();
        double log_volume = 0;
        for (Index k = 0; k < dimension; ++k) {
            auto rest = tangents.bottomRows(dimension - k);
            const Index unit = choose_unit(rest, decay);
            if (unit < 0) {
                return -infinity;
            }
            Index row = 0;
            rest.col(unit).cwiseAbs().maxCoeff(&row);
            rest.row(0).swap(rest.row(row));
            const double pivot = rest(0, unit);
            log_volume += std::log(std::abs(pivot)) - decay[unit];

            ratio = rest.row(0).transpose().array() / pivot;
            for (Index j = 1; j < rest.rows(); ++j) {
                const double share = rest(j, unit);
                rest.row(j) -= share * ratio.matrix().transpose();
                rest(j, unit) = 0;
            }
            const double pivot_noise = noise[unit];
            noise = noise.max(pivot_noise * ratio.abs());
            // A unit of larger scale than the pivot has a ratio of zero, which must not meet inf.
            rest.row(0) = ratio * (decay[unit] - decay.array()).min(700.0).exp();
        }
        return log_volume;
    }

private:
    // The unit with the largest scaled entry, or -1. Clears the units that hold only noise, for
    // that noise may outweigh the true entries of a more saturated one.
    Index choose_unit(matrix_ref rest, const vector_view& decay) {
        auto largest = largest_.head(rest.cols());
        largest.setZero();
        for (Index j = 0; j < rest.rows(); ++j) {
            largest = largest.max(rest.row(j).transpose().array().abs());
        }
        Index best = -1;
        double best_size = -infinity;
        for (Index i = 0; i < rest.cols(); ++i) {
            if (largest[i] > noise_[i]) {
                // log x < x, which spares most units their logarithm.
                if (largest[i] - decay[i] > best_size) {
                    const double size = std::log(largest[i]) - decay[i];
                    best = size > best_size ? i : best;
                    best_size = std::max(size, best_size);
                }
            } else if (largest[i] > 0) {
                rest.col(i).setZero();
            }
        }
        return best;
    }

    Eigen::ArrayXd largest_;
    Eigen::ArrayXd ratio_;
    Eigen::ArrayXd noise_;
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
