#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/geodesic.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <vector>

namespace jeffreys {

/// Geodesics from one point. Ray i and ray i + rays.size() / 2 leave in opposite directions.
struct geodesic_fan {
    std::vector<geodesic> rays;

    /// The length of each pair of opposite rays.
    vector widths() const {
        const std::size_t half = rays.size() / 2;
        vector sums(static_cast<Index>(half));
        for (std::size_t i = 0; i < half; ++i) {
            sums[static_cast<Index>(i)] = rays[i].length() + rays[i + half].length();
        }
        return sums;
    }
};

namespace detail {

template <curved_decoder Decoder, region Region, executor Executor, progress_callback Progress>
geodesic_fan trace_both_ways(const Decoder& map, const Region& area, const vector_view& centre,
                             const matrix& directions, const geodesic_options& options,
                             const Executor& runner, Progress& progress) {
    const Index count = 2 * directions.rows();
    const Index round = 4 * runner.workers();
    geodesic_fan fan{std::vector<geodesic>(static_cast<std::size_t>(count))};
    for (Index first = 0; first < count; first += round) {
        progress(first, count);
        runner.run(std::min(round, count - first), [&](Index task, Index /*worker*/) {
            const Index i = first + task;
            const double sign = i < directions.rows() ? 1 : -1;
            fan.rays.begin()[i] =
                trace_geodesic(map, area, centre,
                               sign * directions.row(i % directions.rows()).transpose(), options);
        });
    }
    progress(count, count);
    return fan;
}

} // namespace detail

/// An even number of rays in the plane of two directions in parameter space, at angles that are
/// equal in the metric. The first leaves along `first`.
template <curved_decoder Decoder, region Region, executor Executor = serial_executor,
          progress_callback Progress = no_progress>
geodesic_fan fan_in_plane(const Decoder& map, const Region& area, const vector_view& centre,
                          const vector_view& first, const vector_view& second, Index rays = 32,
                          const geodesic_options& options = {}, const Executor& runner = {},
                          Progress&& progress = {}) {
    detail::require(rays > 0 && rays % 2 == 0, "a fan of ", rays, " rays; give an even number");
    detail::require_inputs(map, first.size());
    detail::require_inputs(map, second.size());
    const detail::tangent_frame frame = detail::starting_frame(map, centre);
    const vector along = first / frame.whiten(first).norm();
    vector across = second - frame.whiten(second).dot(frame.whiten(along)) * along;
    detail::require(frame.whiten(across).norm() > 1e-12 * frame.whiten(second).norm(),
                    "the two directions of a fan must span a plane");
    across /= frame.whiten(across).norm();
    matrix directions(rays / 2, centre.size());
    for (Index i = 0; i < directions.rows(); ++i) {
        const double angle =
            2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(rays);
        directions.row(i) = (std::cos(angle) * along + std::sin(angle) * across).transpose();
    }
    return detail::trace_both_ways(map, area, centre, directions, options, runner, progress);
}

/// A pair of rays along each eigenparameter of the metric, from the stiffest to the sloppiest.
template <curved_decoder Decoder, region Region, executor Executor = serial_executor,
          progress_callback Progress = no_progress>
geodesic_fan fan_along_eigenparameters(const Decoder& map, const Region& area,
                                       const vector_view& centre,
                                       const geodesic_options& options = {},
                                       const Executor& runner = {}, Progress&& progress = {}) {
    const matrix directions = detail::starting_frame(map, centre).scaled_eigenparameters();
    return detail::trace_both_ways(map, area, centre, directions, options, runner, progress);
}

} // namespace jeffreys
