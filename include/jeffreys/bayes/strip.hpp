#pragma once

// A strip is a few columns of a matrix, copied together so that they stay in the cache while the
// rows of another matrix stream past, four at a time.

#include <jeffreys/core/types.hpp>
#include <jeffreys/model/simd.hpp>

#include <algorithm>
#include <array>
#include <concepts>

namespace jeffreys::detail {

inline constexpr int strip_width = std::max(12, 3 * lanes<double>);
using column_strip = Eigen::Matrix<double, Eigen::Dynamic, strip_width, Eigen::RowMajor>;

/// Four rows of a strip, held in registers.
class strip_tile {
public:
    static constexpr int height = 4;

    [[gnu::always_inline]] strip_tile(const column_strip& from, Index first) {
        each([&](int r, Index v) { rows_[r][v] = load(&from(first + r, v * lanes<double>)); });
    }

    [[gnu::always_inline]] void write(column_strip& to, Index first) const {
        each([&](int r, Index v) { store(&to(first + r, v * lanes<double>), rows_[r][v]); });
    }

    /// Subtracts left(first + r, k) * right.row(k) from row r, for begin <= k < end.
    /// Where `left` has no such row, row r is unspecified.
    [[gnu::always_inline]] void subtract(const matrix& left, Index first, const column_strip& right,
                                         Index begin, Index end) {
        std::array<const double*, height> shares{};
        for (int r = 0; r < height; ++r) {
            shares[r] = left.data() + std::min(first + r, left.rows() - 1) * left.cols();
        }
        for (Index k = begin; k < end; ++k) {
            std::array<pack<double>, packs> row;
#pragma GCC unroll 6
            for (Index v = 0; v < packs; ++v) {
                row[v] = in_register<double>(load(&right(k, v * lanes<double>)));
            }
            each([&](int r, Index v) { rows_[r][v] -= shares[r][k] * row[v]; });
        }
    }

    /// Solves by the triangle whose diagonal starts at (first, first): the lower one, or the upper.
    template <bool Lower>
    [[gnu::always_inline]] void solve(const matrix& triangles, const vector& inverse_diagonal,
                                      Index first) {
#pragma GCC unroll 4
        for (int step = 0; step < height; ++step) {
            const int pivot = Lower ? step : height - 1 - step;
            each([&](int r, Index v) {
                if (r == pivot) {
                    rows_[r][v] *= inverse_diagonal[first + r];
                }
            });
            each([&](int r, Index v) {
                if (Lower ? r > pivot : r < pivot) {
                    rows_[r][v] -= triangles(first + r, first + pivot) * rows_[pivot][v];
                }
            });
        }
    }

private:
    static constexpr int packs = strip_width / lanes<double>;

    template <std::invocable<int, Index> Visit>
    [[gnu::always_inline]] static void each(const Visit& visit) {
#pragma GCC unroll 4
        for (int r = 0; r < height; ++r) {
#pragma GCC unroll 6
            for (Index v = 0; v < packs; ++v) {
                visit(r, v);
            }
        }
    }

    std::array<std::array<pack<double>, packs>, height> rows_;
};

/// Fills a strip with the columns of `source` from `first` on, and zeros around them.
template <class Derived>
void fill_strip(column_strip& to, const Eigen::MatrixBase<Derived>& source, Index first) {
    const Index rows = source.rows();
    to.resize(divide_up(rows, strip_width) * strip_width, strip_width);
    if (first + strip_width <= source.cols()) {
        to.topRows(rows) = source.template middleCols<strip_width>(first);
        to.bottomRows(to.rows() - rows).setZero();
    } else {
        to.setZero();
        to.topLeftCorner(rows, source.cols() - first) = source.rightCols(source.cols() - first);
    }
}

} // namespace jeffreys::detail
