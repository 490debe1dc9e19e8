#pragma once

// The linear algebra of a few long rows. Like core/linear_algebra.hpp, it sums in one order on
// any number of threads and is quick to compile.

#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

namespace jeffreys::detail {

/// sum += factor * term, over `size` numbers.
inline void add_scaled(double* sum, double factor, const double* term, Index size) {
    vector::Map(sum, size) += factor * vector::Map(term, size);
}

/// The dot product of two rows.
inline double row_product(const matrix& rows, Index i, Index j) {
    return rows.row(i).dot(rows.row(j));
}

/// sum += left * right, in tiles that stay in registers.
inline void add_product(matrix_ref sum, const matrix_view& left, const matrix_view& right) {
    constexpr Index height = 4;
    constexpr int width = 8;
    using strip = Eigen::Matrix<double, 1, width>;
    const Index rows = sum.rows() - sum.rows() % height;
    const Index columns = sum.cols() - sum.cols() % width;
    for (Index j = 0; j < columns; j += width) {
        for (Index i = 0; i < rows; i += height) {
            strip tile[height] = {strip::Zero(), strip::Zero(), strip::Zero(), strip::Zero()};
            for (Index k = 0; k < left.cols(); ++k) {
                const strip factor = strip::Map(right.row(k).data() + j);
                tile[0] += left(i, k) * factor;
                tile[1] += left(i + 1, k) * factor;
                tile[2] += left(i + 2, k) * factor;
                tile[3] += left(i + 3, k) * factor;
            }
            for (Index row = 0; row < height; ++row) {
                strip::Map(&sum(i + row, j)) += tile[row];
            }
        }
    }
    for (Index i = 0; i < sum.rows(); ++i) {
        const Index rest = sum.cols() - (i < rows ? columns : 0);
        for (Index k = 0; rest > 0 && k < left.cols(); ++k) {
            add_scaled(&sum(i, sum.cols() - rest), left(i, k),
                       right.row(k).data() + sum.cols() - rest, rest);
        }
    }
}

inline matrix multiply(const matrix_view& left, const matrix_view& right) {
    matrix result = matrix::Zero(left.rows(), right.cols());
    add_product(result, left, right);
    return result;
}

/// Gram-Schmidt, twice over. A row that depends on the earlier ones becomes a random direction.
inline void orthonormalise_rows(matrix& rows, random_stream& random) {
    const auto remove_earlier = [&](Index i) {
        for (Index j = 0; j < i; ++j) {
            add_scaled(&rows(i, 0), -row_product(rows, i, j), &rows(j, 0), rows.cols());
        }
        return std::sqrt(row_product(rows, i, i));
    };
    const auto is_independent = [&](Index i) {
        const double once = remove_earlier(i);
        return once > 1e-140 && remove_earlier(i) > 0.5 * once;
    };
    for (Index i = 0; i < rows.rows(); ++i) {
        while (!is_independent(i)) {
            std::generate_n(&rows(i, 0), rows.cols(), [&] { return random.normal(); });
        }
        rows.row(i) /= std::sqrt(row_product(rows, i, i));
    }
}

/// The indices of `values`, from that of the largest down.
inline std::vector<Index> descending_order(const vector& values) {
    std::vector<Index> order(static_cast<std::size_t>(values.size()));
    std::iota(order.begin(), order.end(), Index{0});
    std::sort(order.begin(), order.end(), [&](Index a, Index b) {
        return values[a] > values[b] || (values[a] == values[b] && a < b);
    });
    return order;
}

/// Rotates pairs of rows until all are perpendicular, and sorts them by length. Their lengths are
/// then the singular values, small ones too, and their directions the right singular vectors
/// (the one-sided Jacobi method; Demmel and Veselic 1992).
inline void rotate_to_singular_vectors(matrix& rows) {
    const double tolerance =
        std::sqrt(static_cast<double>(rows.cols())) * std::numeric_limits<double>::epsilon();
    vector squares(rows.rows());
    for (Index i = 0; i < rows.rows(); ++i) {
        squares[i] = row_product(rows, i, i);
    }
    bool rotated = true;
    for (int sweep = 0; sweep < 40 && rotated; ++sweep) {
        rotated = false;
        for (Index i = 0; i < rows.rows(); ++i) {
            for (Index j = i + 1; j < rows.rows(); ++j) {
                const double overlap = row_product(rows, i, j);
                if (!(std::abs(overlap) >
                      tolerance * std::sqrt(squares[i]) * std::sqrt(squares[j]))) {
                    continue;
                }
                const double cotangent = (squares[j] - squares[i]) / (2 * overlap); // of 2 angles
                const double tangent =
                    std::copysign(1 / (std::abs(cotangent) + std::hypot(1, cotangent)), cotangent);
                // The rotation as three shears, which need no spare row.
                const double secant = std::hypot(1, tangent);
                add_scaled(&rows(i, 0), -tangent / (1 + secant), &rows(j, 0), rows.cols());
                add_scaled(&rows(j, 0), tangent / secant, &rows(i, 0), rows.cols());
                add_scaled(&rows(i, 0), -tangent / (1 + secant), &rows(j, 0), rows.cols());
                squares[i] = row_product(rows, i, i);
                squares[j] = row_product(rows, j, j);
                rotated = true;
            }
        }
    }
    const matrix unsorted = rows;
    Index next = 0;
    for (const Index i : descending_order(squares)) {
        std::copy_n(&unsorted(i, 0), rows.cols(), &rows(next++, 0));
    }
}

} // namespace jeffreys::detail
