#pragma once

// Linear algebra on a few rows of very many numbers. It copies no whole matrix, its tasks are
// short, and its sums run in one order however the work is shared.

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <concepts>

namespace jeffreys::detail {

/// sum += left * right. Each entry takes its terms in order, so adding the rows of `right` in
/// several calls gives the same bits as in one.
inline void add_product(const matrix_view& left, const matrix_view& right, matrix_ref sum) {
    if (left.size() == 0) {
        return;
    }
    const Index packed = right.cols() / lanes<double> * lanes<double>;
    combine_rows<double, double>({right.data(), right.outerStride()}, {right.rows()},
                                 {left.data(), left.outerStride()}, left.rows(), packed,
                                 {sum.data(), sum.outerStride()}, 1);
    for (Index column = packed; column < right.cols(); ++column) {
        for (Index j = 0; j < right.rows(); ++j) {
            for (Index i = 0; i < left.rows(); ++i) {
                sum(i, column) += left(i, j) * right(j, column);
            }
        }
    }
}

/// basis * (rows - origin)': a column for each of `rows`. An empty origin is 0.
inline matrix project_rows(const matrix_view& basis, const matrix_view& rows,
                           const vector& origin = {}) {
    constexpr Index strip = 256;
    const Index width = divide_up(rows.rows(), lanes<double>) * lanes<double>;
    matrix turned = matrix::Zero(std::min(strip, rows.cols()), width);
    matrix projections = matrix::Zero(basis.rows(), width);
    for (Index first = 0; first < rows.cols(); first += strip) {
        interruption_point();
        const Index count = std::min(strip, rows.cols() - first);
        for (Index j = 0; j < count; ++j) {
            const double shift = origin.size() > 0 ? origin[first + j] : 0;
            for (Index i = 0; i < rows.rows(); ++i) {
                turned(j, i) = rows(i, first + j) - shift;
            }
        }
        add_product(basis.middleCols(first, count), turned.topRows(count), projections);
    }
    return projections.leftCols(rows.rows());
}

/// Calls task(first column, count) on strips that depend on `size` alone.
template <std::invocable<Index, Index> Task>
void for_column_strips(const executor_view& runner, Index size, const Task& task) {
    const Index width = size < 8192 ? 96 : 384; // whole tiles of the product
    runner.run(divide_up(size, width), [&](Index strip, Index /*worker*/) {
        task(strip * width, std::min(width, size - strip * width));
    });
}

/// Replaces the rows by their right singular vectors, and returns the singular values. There are no
/// more rows than columns.
inline vector decompose_wide_rows(matrix& rows, random_stream& random,
                                  const executor_view& runner) {
    matrix rotation = orthonormalise_rows(rows, random);
    rotate_to_singular_vectors(rotation);
    vector values(rotation.rows());
    for (Index i = 0; i < rotation.rows(); ++i) {
        values[i] = rotation.row(i).norm();
    }
    orthonormalise_rows(rotation, random);
    for_column_strips(runner, rows.cols(), [&](Index first, Index count) {
        rows.middleCols(first, count) = multiply(rotation, rows.middleCols(first, count));
    });
    return values;
}

} // namespace jeffreys::detail
