#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/types.hpp>

namespace jeffreys::detail {

/// A symmetric matrix of d by d blocks. Rows i d to i d + d of `bands` hold [A(i, i) | A(i, i +
/// 1)].
struct block_tridiagonal {
    matrix bands;

    /// Replaces the blocks by those of the Cholesky factor. False unless it is positive definite.
    bool factor() {
        const Index d = bands.cols() / 2;
        for (Index first = 0; first < bands.rows(); first += d) {
            interruption_point();
            const row_span<double> block = span_of(bands).from(first);
            if (!reduce_by_cholesky(block, d, 2 * d)) {
                return false;
            }
            for (Index j = 0; first + d < bands.rows() && j < d; ++j) {
                for (Index k = 0; k < d; ++k) {
                    add_scaled(block[d + j] + j, -block[k][d + j], block[k] + d + j, d - j);
                }
            }
        }
        return true;
    }

    /// After `factor`, replaces b by the x of A x = b.
    void solve(double* b) const {
        const Index d = bands.cols() / 2;
        const auto after = [&](Index r) { return std::min(2 * d - r % d, bands.rows() - r) - 1; };
        for (Index r = 0; r < bands.rows(); ++r) {
            const double* const row = &bands(r, r % d);
            b[r] /= row[0];
            add_scaled(b + r + 1, -b[r], row + 1, after(r));
        }
        for (Index r = bands.rows(); r-- > 0;) {
            const double* const row = &bands(r, r % d);
            b[r] -= vector::Map(row + 1, after(r)).dot(vector::Map(b + r + 1, after(r)));
            b[r] /= row[0];
        }
    }
};

} // namespace jeffreys::detail
