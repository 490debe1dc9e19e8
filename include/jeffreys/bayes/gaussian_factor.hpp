#pragma once

// Cholesky's factorisation for a sampler's inner loop. At sizes near 100, Eigen's spends most of
// its time outside its product kernel, and takes many seconds to compile.

#include <jeffreys/bayes/strip.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

inline constexpr double log_two_pi = 1.8378770664093454836;

/// A positive definite matrix, then its factors: L below the diagonal and L' above it.
class gaussian_factor {
public:
    /// Starts from the identity, which also pads the matrix to whole strips.
    void reset(Index size) {
        size_ = size;
        const Index padded = divide_up(size, strip_width) * strip_width;
        entries_.setZero(padded, padded);
        entries_.diagonal().setOnes();
        inverse_diagonal_.setOnes(padded);
    }

    /// Only the upper triangle counts.
    Eigen::Block<matrix> entries() { return entries_.topLeftCorner(size_, size_); }

    /// Adds sign * rows * rows'.
    void add_square(const matrix& rows, double sign = 1) {
        column_strip columns;
        column_strip sum;
        for (Index j = 0; j < size_; j += strip_width) {
            fill_strip(columns, rows.transpose(), j);
            const Index end = std::min(j + strip_width, size_);
            sum.setZero(j + strip_width, strip_width);
            for (Index i = 0; i < end; i += strip_tile::height) {
                strip_tile tile(sum, i);
                tile.subtract(rows, i, columns, 0, rows.cols());
                tile.write(sum, i);
            }
            entries_.middleCols<strip_width>(j).topRows(end) -= sign * sum.topRows(end);
        }
    }

    /// False unless the matrix is finite and positive definite.
    bool factor() {
        column_strip part(entries_.rows(), strip_width);
        for (Index j = 0; j < size_; j += strip_width) {
            const Index end = j + strip_width;
            part.topRows(end) = entries_.middleCols<strip_width>(j).topRows(end);
            forward(part, 0, j);
            entries_.middleRows<strip_width>(j).leftCols(j) = part.topRows(j).transpose();
            for (Index i = j; i < end; i += strip_tile::height) {
                strip_tile tile(part, i);
                tile.subtract(entries_, i, part, 0, j);
                tile.write(part, i);
            }
            if (!factor_corner(part, j)) {
                return false;
            }
            entries_.middleCols<strip_width>(j).topRows(end) = part.topRows(end);
        }
        return true;
    }

    double log_determinant() const { return -2 * inverse_diagonal_.array().log().sum(); }

    /// Column i of L, from the diagonal down.
    Eigen::Map<const vector> column(Index i) const { return {&entries_(i, i), size_ - i}; }

    /// Replaces B by L^-1 B.
    void whiten(matrix& columns) const { substitute(columns, false); }

    /// Replaces B by (L L')^-1 B.
    void solve(matrix& columns) const { substitute(columns, true); }

    vector solved(vector x) const {
        for (Index i = 0; i < size_; ++i) {
            x[i] = (x[i] - entries_.row(i).head(i).dot(x.head(i))) * inverse_diagonal_[i];
        }
        for (Index i = size_; i-- > 0;) {
            x[i] *= inverse_diagonal_[i];
            x.head(i) -= x[i] * entries_.row(i).head(i).transpose();
        }
        return x;
    }

    /// Subtracts the inverse from the lower triangle of `sum`. A trailing corner of the inverse
    /// needs only that corner of L, which saves two thirds of the work.
    void subtract_inverse(matrix& sum) const {
        column_strip part;
        for (Index j = 0; j < size_; j += strip_width) {
            part.setZero(entries_.rows(), strip_width);
            part.middleRows<strip_width>(j).setIdentity();
            forward(part, j, size_);
            backward(part, j);
            const Index width = std::min<Index>(strip_width, size_ - j);
            sum.block(j, j, size_ - j, width) -= part.block(j, 0, size_ - j, width);
        }
    }

private:
    void forward(column_strip& part, Index begin, Index end) const {
        for (Index i = begin; i < end; i += strip_tile::height) {
            strip_tile tile(part, i);
            tile.subtract(entries_, i, part, begin, i);
            tile.solve<true>(entries_, inverse_diagonal_, i);
            tile.write(part, i);
        }
    }

    void backward(column_strip& part, Index begin) const {
        constexpr Index height = strip_tile::height;
        for (Index i = (size_ - 1) / height * height; i >= begin; i -= height) {
            strip_tile tile(part, i);
            tile.subtract(entries_, i, part, i + height, size_);
            tile.solve<false>(entries_, inverse_diagonal_, i);
            tile.write(part, i);
        }
    }

    void substitute(matrix& columns, bool both_ways) const {
        column_strip part;
        for (Index j = 0; size_ > 0 && j < columns.cols(); j += strip_width) {
            fill_strip(part, columns, j);
            forward(part, 0, size_);
            if (both_ways) {
                backward(part, 0);
            }
            const Index width = std::min<Index>(strip_width, columns.cols() - j);
            columns.middleCols(j, width) = part.topLeftCorner(size_, width);
        }
    }

    /// Factors the square of a strip that starts at row `first`.
    bool factor_corner(column_strip& part, Index first) {
        auto square = part.middleRows<strip_width>(first);
        for (Index i = 0; i < strip_width; ++i) {
            const double pivot = square(i, i);
            if (!(pivot > 0 && pivot < infinity)) {
                return false;
            }
            inverse_diagonal_[first + i] = 1 / std::sqrt(pivot);
            square.row(i) *= inverse_diagonal_[first + i];
            for (Index r = i + 1; r < strip_width; ++r) {
                square.row(r) -= square(i, r) * square.row(i);
            }
        }
        for (Index i = 1; i < strip_width; ++i) {
            for (Index k = 0; k < i; ++k) {
                square(i, k) = square(k, i);
            }
        }
        return true;
    }

    Index size_ = 0;
    matrix entries_;
    vector inverse_diagonal_;
};

} // namespace jeffreys::detail
