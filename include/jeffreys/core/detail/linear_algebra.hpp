#pragma once

// Small linear algebra that works in place and sums in one order on any number of threads.
// Eigen's blocked routines promise neither, and would add seconds to every file that uses them.

#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

#include <vector>

namespace jeffreys::detail {

/// sum += factor * term, over `size` numbers.
inline void add_scaled(double* sum, double factor, const double* term, Index size) {
    Index i = 0;
    for (; i + 4 <= size; i += 4) {
        Eigen::Vector4d::Map(sum + i) += factor * Eigen::Vector4d::Map(term + i);
    }
    for (; i < size; ++i) {
        sum[i] += factor * term[i];
    }
}

/// Cholesky's method. Replaces [A | B], of `size` rows, by [L' | L^-1 B], where L L' = A. Only the
/// upper triangle of A is read and written. False unless A is finite and positive definite.
bool reduce_by_cholesky(row_span<double> rows, Index size, Index columns);

/// Replaces a symmetric matrix, given by its lower triangle, by that L. False unless it is positive
/// definite beyond rounding.
bool factor_cholesky(matrix_ref square);

/// Replaces B by L^-1 B.
void solve_lower(const matrix_view& lower, matrix_ref columns);
matrix invert_lower(const matrix_view& lower);

/// The sample covariance of the rows.
matrix covariance(const matrix_view& points);

/// Modified Gram-Schmidt. Takes from `row` its parts along the rows of an orthonormal basis, adds
/// their sizes to `parts` if that is given, and returns the length that is left. A second call
/// removes what rounding left of them.
double remove_parts(const matrix_view& basis, vector_ref row, double* parts = nullptr);

/// Replaces rows A by the orthonormal Q of A = L Q, and returns the lower triangular L.
matrix factor_rows(matrix& rows);

/// The same, but a row that depends on the earlier ones becomes a random direction.
matrix orthonormalise_rows(matrix_ref rows, random_stream& random);

/// Rotates pairs of rows until all are perpendicular, and sorts them by length. Their lengths are
/// then the singular values, small ones too, and their directions the right singular vectors
/// (the one-sided Jacobi method; Demmel and Veselic 1992).
void rotate_to_singular_vectors(matrix& rows);

/// The indices of `values`, from that of the largest down.
std::vector<Index> descending_order(const vector& values);

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/core/detail/linear_algebra.ipp>
#endif
