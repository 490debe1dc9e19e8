#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jeffreys::detail {

JEFFREYS_INLINE bool reduce_by_cholesky(row_span<double> rows, Index size, Index columns) {
    for (Index k = 0; k < size; ++k) {
        double* const row = rows[k];
        if (!(row[k] > 0 && row[k] < infinity)) {
            return false;
        }
        vector::Map(row + k, columns - k) *= 1 / std::sqrt(row[k]);
        for (Index j = k + 1; j < size; ++j) {
            add_scaled(rows[j] + j, -row[j], row + j, columns - j);
        }
    }
    return true;
}

JEFFREYS_INLINE bool factor_cholesky(matrix_ref square) {
    const Index size = square.rows();
    const auto transpose = [&] {
        for (Index i = 0; i < size; ++i) {
            for (Index j = 0; j < i; ++j) {
                std::swap(square(i, j), square(j, i));
            }
        }
    };
    transpose();
    bool definite = reduce_by_cholesky({square.data(), square.outerStride()}, size, size);
    transpose();
    for (Index i = 0; i < size; ++i) {
        std::fill_n(&square(i, i) + 1, size - i - 1, 0.0);
        definite = definite && square(i, i) > 1e-7 * square.row(i).norm();
    }
    return definite;
}

JEFFREYS_INLINE void solve_lower(const matrix_view& lower, matrix_ref columns) {
    for (Index i = 0; i < lower.rows(); ++i) {
        for (Index j = 0; j < i; ++j) {
            add_scaled(&columns(i, 0), -lower(i, j), &columns(j, 0), columns.cols());
        }
        vector::Map(&columns(i, 0), columns.cols()) /= lower(i, i);
    }
}

JEFFREYS_INLINE matrix invert_lower(const matrix_view& lower) {
    matrix inverse = matrix::Identity(lower.rows(), lower.rows());
    solve_lower(lower, inverse);
    return inverse;
}

JEFFREYS_INLINE matrix covariance(const matrix_view& points) {
    const matrix centred = points.rowwise() - points.colwise().mean();
    return centred.transpose().lazyProduct(centred) / static_cast<double>(points.rows() - 1);
}

JEFFREYS_INLINE double remove_parts(const matrix_view& basis, vector_ref row, double* parts) {
    for (Index j = 0; j < basis.rows(); ++j) {
        const double part = basis.row(j).dot(row);
        add_scaled(row.data(), -part, basis.row(j).data(), row.size());
        if (parts != nullptr) {
            parts[j] += part;
        }
    }
    return row.norm();
}

JEFFREYS_INLINE matrix factor_rows(matrix& rows) {
    matrix lower = matrix::Zero(rows.rows(), rows.rows());
    for (Index i = 0; i < rows.rows(); ++i) {
        interruption_point();
        auto row = vector::Map(&rows(i, 0), rows.cols());
        remove_parts(rows.topRows(i), row, &lower(i, 0));
        lower(i, i) = remove_parts(rows.topRows(i), row, &lower(i, 0));
        row /= lower(i, i);
    }
    return lower;
}

JEFFREYS_INLINE matrix orthonormalise_rows(matrix_ref rows, random_stream& random) {
    matrix lower = matrix::Zero(rows.rows(), rows.rows());
    for (Index i = 0; i < rows.rows(); ++i) {
        interruption_point();
        auto row = vector::Map(&rows(i, 0), rows.cols());
        double once = remove_parts(rows.topRows(i), row, &lower(i, 0));
        double twice = remove_parts(rows.topRows(i), row, &lower(i, 0));
        lower(i, i) = twice;
        while (!(once > 1e-140 && twice > once / 2)) {
            std::generate_n(row.data(), row.size(), [&] { return random.normal(); });
            once = remove_parts(rows.topRows(i), row);
            twice = remove_parts(rows.topRows(i), row);
        }
        row /= twice;
    }
    return lower;
}

JEFFREYS_INLINE std::vector<Index> descending_order(const vector& values) {
    std::vector<Index> order(static_cast<std::size_t>(values.size()));
    std::iota(order.begin(), order.end(), Index{0});
    std::sort(order.begin(), order.end(), [&](Index a, Index b) {
        return values[a] > values[b] || (values[a] == values[b] && a < b);
    });
    return order;
}

JEFFREYS_INLINE void rotate_to_singular_vectors(matrix& rows) {
    const double tolerance =
        std::sqrt(static_cast<double>(rows.cols())) * std::numeric_limits<double>::epsilon();
    vector squares(rows.rows());
    for (Index i = 0; i < rows.rows(); ++i) {
        squares[i] = rows.row(i).squaredNorm();
    }
    bool rotated = true;
    for (int sweep = 0; sweep < 40 && rotated; ++sweep) {
        rotated = false;
        for (Index i = 0; i < rows.rows(); ++i) {
            interruption_point();
            for (Index j = i + 1; j < rows.rows(); ++j) {
                const double overlap = rows.row(i).dot(rows.row(j));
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
                squares[i] = rows.row(i).squaredNorm();
                squares[j] = rows.row(j).squaredNorm();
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
