#pragma once

// Reading a chain of any length in bounded memory.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/point_set.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <concepts>
#include <functional>

namespace jeffreys::detail {

/// The steps that a diagnosis holds in memory: about 32 MB of them, and never under 1000.
template <sample_source Source>
Index steps_in_memory(const Source& source) {
    const Index per_quantity = std::min(Index{1} << 18, (Index{1} << 22) / source.dimension());
    return std::max<Index>(1000, per_quantity / source.walkers());
}

template <sample_source Source>
Index diagnosis_stride(const Source& source) {
    return std::max<Index>(1, divide_up(source.steps(), steps_in_memory(source)));
}

/// Stacks read(step, 1) for every stride-th step.
template <std::invocable<Index, Index> Read>
matrix read_thinned(Index steps, Index stride, const Read& read) {
    if (stride == 1) {
        return read(0, steps);
    }
    const matrix first = read(0, 1);
    matrix stack(divide_up(steps, stride) * first.rows(), first.cols());
    for (Index i = 0; i * stride < steps; ++i) {
        stack.middleRows(i * first.rows(), first.rows()) = read(i * stride, 1);
    }
    return stack;
}

template <sample_source Source>
point_set thinned(const Source& source, Index stride) {
    const auto read = [&](Index first, Index count) { return source.read_steps(first, count); };
    return point_set(read_thinned(source.steps(), stride, read), source.walkers());
}

/// Column `column` of values that have `walkers` rows to a step, as steps by walkers.
inline matrix series_of(const matrix_view& values, Index column, Index walkers) {
    return values.col(column).reshaped<Eigen::RowMajor>(values.rows() / walkers, walkers);
}

/// Calls visit(i, series) for each coordinate, on every stride-th step. It holds 128 MB of
/// coordinates at a time, or one.
template <sample_source Source>
void for_each_series(const Source& source, Index stride,
                     const std::function<void(Index, const matrix_view&)>& visit) {
    const Index walkers = source.walkers();
    const Index steps = divide_up(source.steps(), stride);
    const Index group = std::max<Index>(1, (Index{1} << 24) / std::max<Index>(steps * walkers, 1));
    const Index chunk = stride > 1 ? 1 : divide_up(Index{1} << 14, walkers * source.dimension());
    for (Index first = 0; first < source.dimension(); first += group) {
        matrix held(std::min(group, source.dimension() - first), steps * walkers);
        for (Index step = 0; step < steps; step += chunk) {
            const matrix points = source.read_steps(step * stride, std::min(chunk, steps - step));
            held.middleCols(step * walkers, points.rows()) =
                points.middleCols(first, held.rows()).transpose();
        }
        for (Index i = 0; i < held.rows(); ++i) {
            interruption_point();
            visit(first + i, matrix::Map(held.row(i).data(), steps, walkers));
        }
    }
}

} // namespace jeffreys::detail
