#pragma once

#include <jeffreys/core/detail/config.hpp>

#include <Eigen/Core>

#include <concepts>
#include <limits>

namespace jeffreys {

using Eigen::Index;

template <std::floating_point Scalar>
using vector_of = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

/// Row-major, like NumPy and PyTorch. A set of points has one point a row.
template <std::floating_point Scalar>
using matrix_of = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

using vector = vector_of<double>;
using matrix = matrix_of<double>;

/// Read-only arguments, taken by const reference. Any other layout converts by a copy.
using vector_view = Eigen::Ref<const vector>;
using matrix_view = Eigen::Ref<const matrix>;

/// Arguments that are written to, taken by value.
using vector_ref = Eigen::Ref<vector>;
using matrix_ref = Eigen::Ref<matrix>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// A Monte Carlo result with its standard error.
struct estimate {
    double value = 0;
    double error = 0;
};

namespace detail {

JEFFREYS_SAME_IN_EVERY_FILE(alignment, EIGEN_DEFAULT_ALIGN_BYTES)

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }

/// Rows in memory: `rows[i]` points at row i.
template <class Element>
struct row_span {
    Element* data;
    Index stride;

    Element* operator[](Index row) const { return data + row * stride; }
    row_span from(Index row, Index column = 0) const { return {(*this)[row] + column, stride}; }
};

inline row_span<double> span_of(matrix& rows) { return {rows.data(), rows.cols()}; }

} // namespace detail
} // namespace jeffreys
