#pragma once

// The core's Cholesky factorisation and product, joined by panels of rows for large matrices. At
// sizes near 100, Eigen's spends most of its time outside its product kernel.

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>

namespace jeffreys::detail {

inline constexpr double log_two_pi = 1.8378770664093454836;

/// Merely to touch the pages of the largest matrices takes a second.
inline void set_zero_square(matrix& square, Index size) {
    constexpr Index block = 256;
    square.resize(size, size);
    for (Index first = 0; first < size; first += block) {
        interruption_point();
        square.middleRows(first, std::min(block, size - first)).setZero();
    }
}

/// A positive definite matrix, then its factors: L below the diagonal and L' above it.
class gaussian_factor {
public:
    /// Starts from the identity, which also pads the matrix to whole panels.
    void reset(Index size) {
        size_ = size;
        set_zero_square(entries_, in_panels(size));
        entries_.diagonal().setOnes();
    }

    /// Only the upper triangle counts.
    Eigen::Block<matrix> entries() { return entries_.topLeftCorner(size_, size_); }

    /// Adds sign * rows * rows'.
    void add_square(const matrix& rows, double sign = 1) {
        matrix turned = matrix::Zero(rows.cols(), entries_.cols());
        turned.leftCols(size_) = sign * rows.transpose();
        for (Index i = 0; i < size_ && rows.cols() > 0; i += height()) {
            interruption_point();
            combine_rows(read(turned).from(0, i), {rows.cols()}, read(rows).from(i),
                         std::min(height(), size_ - i), entries_.cols() - i,
                         span_of(entries_).from(i, i), 1.0);
        }
    }

    /// False unless the matrix is finite and positive definite.
    bool factor() {
        for (Index i = 0; i < size_; i += height()) {
            interruption_point();
            const Index count = std::min(height(), size_ - i);
            const Index width = entries_.cols() - i;
            const auto rows = span_of(entries_).from(i, i);
            if (i > 0) {
                combine_rows(read(entries_).from(0, i), {i}, read(entries_).from(i), count, width,
                             rows, -1.0);
                entries_.block(i, i, count, width) *= -1;
            }
            if (!reduce_by_cholesky(rows, count, width)) {
                return false;
            }
            for (Index j = i + 1; j < size_; ++j) {
                for (Index k = i; k < std::min(j, i + count); ++k) {
                    entries_(j, k) = entries_(k, j);
                }
            }
        }
        reciprocals_ = entries_.diagonal().cwiseInverse();
        return true;
    }

    double log_determinant() const { return 2 * entries_.diagonal().array().log().sum(); }

    /// Column i of L, from the diagonal down.
    Eigen::Map<const vector> column(Index i) const { return {&entries_(i, i), size_ - i}; }

    /// Replaces B by L^-1 B.
    void whiten(matrix& columns) const { substitute(columns, false); }

    /// Replaces B by (L L')^-1 B.
    void solve(matrix& columns) const { substitute(columns, true); }

    /// A shorter x is solved by the matrix's leading corner of that size.
    vector solved(vector x) const {
        for (Index i = 0; i < x.size(); ++i) {
            x[i] = (x[i] - entries_.row(i).head(i).dot(x.head(i))) * reciprocals_[i];
        }
        for (Index i = x.size(); i-- > 0;) {
            x[i] *= reciprocals_[i];
            add_scaled(x.data(), -x[i], &entries_(i, 0), i);
        }
        return x;
    }

    /// Subtracts the inverse from the lower triangle of `sum`. A trailing corner of the inverse
    /// needs only that corner of L, which saves two thirds of the work.
    void subtract_inverse(matrix& sum) const {
        matrix part;
        for (Index j = 0; j < size_; j += strip) {
            const Index width = std::min(strip, size_ - j);
            part.setIdentity(size_ - j, in_packs(width));
            sweep<true>(part, j);
            sweep<false>(part, j);
            sum.block(j, j, size_ - j, width) -= part.leftCols(width);
        }
    }

private:
    static constexpr Index panel = 8;  // rows, and whole packs at any vector width
    static constexpr Index strip = 24; // columns of a right side, which stay in the cache together

    static Index in_panels(Index size) { return divide_up(size, panel) * panel; }
    static Index in_packs(Index size) { return divide_up(size, lanes<double>) * lanes<double>; }
    static row_span<const double> read(const matrix& rows) { return {rows.data(), rows.cols()}; }

    /// Taller panels pass less often over a matrix that the cache cannot hold.
    Index height() const { return size_ > 500 ? 4 * panel : panel; }

    /// Solves by L, or by L', from row and column `corner` on; `part` has only those rows.
    template <bool Forward>
    void sweep(matrix& part, Index corner) const {
        constexpr Index tile = combine_tile_height;
        const Index size = part.rows();
        const auto factors = read(entries_).from(corner, corner);
        for (Index done = 0; done < size; done += tile) {
            interruption_point();
            const Index count = std::min(tile, size - done);
            const Index first = Forward ? done : size - done - count;
            const Index known = Forward ? 0 : size - done;
            if (done > 0) { // this leaves minus what is still to be solved for
                combine_rows(read(part).from(known), {done}, factors.from(first, known), count,
                             part.cols(), span_of(part).from(first), -1.0);
            }
            for (Index column = 0; column < part.cols(); column += lanes<double>) {
                const auto rows = span_of(part).from(0, column);
                for (Index step = 0; step < count; ++step) {
                    const Index i = Forward ? first + step : first + count - 1 - step;
                    pack<double> rest = done > 0 ? -load(rows[i]) : load(rows[i]);
                    for (Index k = 1; k <= step; ++k) {
                        const Index j = Forward ? i - k : i + k;
                        rest -= factors[i][j] * load(rows[j]);
                    }
                    store(rows[i], rest * reciprocals_[corner + i]);
                }
            }
        }
    }

    void substitute(matrix& columns, bool both_ways) const {
        matrix part;
        for (Index j = 0; size_ > 0 && j < columns.cols(); j += strip) {
            const Index width = std::min(strip, columns.cols() - j);
            part.setZero(size_, in_packs(width));
            part.leftCols(width) = columns.middleCols(j, width);
            sweep<true>(part, 0);
            if (both_ways) {
                sweep<false>(part, 0);
            }
            columns.middleCols(j, width) = part.leftCols(width);
        }
    }

    Index size_ = 0;
    matrix entries_;
    vector reciprocals_; // of the diagonal
};

} // namespace jeffreys::detail
