#pragma once

// Small factorisations that work in place and sum in one order on any number of threads.
// Eigen's blocked ones promise neither, and would add seconds to every file that uses a sampler.

#include <jeffreys/core/types.hpp>

#include <cmath>

namespace jeffreys::detail {

/// Replaces a symmetric matrix by the lower triangular L with L L' equal to it.
/// Returns false unless it is positive definite beyond rounding.
inline bool factor_cholesky(matrix_ref square) {
    const Index size = square.rows();
    for (Index i = 0; i < size; ++i) {
        for (Index j = 0; j < i; ++j) {
            square(i, j) =
                (square(i, j) - square.row(i).head(j).dot(square.row(j).head(j))) / square(j, j);
        }
        const double pivot = square(i, i) - square.row(i).head(i).squaredNorm();
        if (!std::isfinite(pivot) || pivot <= 1e-14 * square(i, i)) {
            return false;
        }
        square(i, i) = std::sqrt(pivot);
        square.row(i).tail(size - i - 1).setZero();
    }
    return true;
}

inline matrix invert_lower(const matrix_view& lower) {
    matrix inverse = matrix::Identity(lower.rows(), lower.rows());
    for (Index i = 0; i < lower.rows(); ++i) {
        for (Index j = 0; j < i; ++j) {
            inverse.row(i) -= lower(i, j) * inverse.row(j);
        }
        inverse.row(i) /= lower(i, i);
    }
    return inverse;
}

/// The sample covariance of the rows.
inline matrix covariance(const matrix_view& points) {
    const matrix centred = points.rowwise() - points.colwise().mean();
    return centred.transpose().lazyProduct(centred) / static_cast<double>(points.rows() - 1);
}

} // namespace jeffreys::detail
