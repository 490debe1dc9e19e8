#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <string>

namespace jeffreys {
namespace detail {

/// The log volume on the coldest rung at every stride-th step, steps by walkers.
template <chain_source Source>
matrix thinned_log_volume(const Source& source, Index stride) {
    return read_thinned(source.steps(), stride, [&](Index first, Index count) {
        return matrix(source.read_log_likelihood(first, count).leftCols(source.walkers()));
    });
}

inline matrix principal_components(const row_function& map, const manifold_widths& widths,
                                   const matrix& points, const executor_view& runner) {
    matrix components(points.rows(), widths.axes.rows());
    for_row_blocks(runner, components.size() > 0 ? points.rows() : 0, widths.mean.size(),
                   [&](Index first, Index count) {
                       components.middleRows(first, count) =
                           widths.project(map(points.middleRows(first, count)));
                   });
    return components;
}

template <chain_source Source>
verdict judge_manifold(const row_function& map, bool proper_region, const Source& source,
                       const manifold_widths& widths, std::span<const std::string> names,
                       const executor_view& runner) {
    const Index stride = diagnosis_stride(source);
    const Index walkers = source.walkers();
    const point_set kept = thinned(source, stride);
    convergence_judge judge;
    const matrix log_radius = kept.points().rowwise().norm().array().log();
    judge.add("the log radius", series_of(log_radius, 0, walkers));

    // What varies by rounding alone says nothing of the chain: a linear map's log volume, or a
    // component across a flat manifold.
    const matrix log_volume = thinned_log_volume(source, stride);
    if (log_volume.maxCoeff() - log_volume.minCoeff() > 1e-4) {
        judge.add("the log volume", log_volume);
    }
    const matrix components = principal_components(map, widths, kept.points(), runner);
    for (Index i = 0; i < components.cols() && widths.widths[i] > 1e-6 * widths.widths[0]; ++i) {
        judge.add(text("principal component ", i + 1), series_of(components, i, walkers));
    }
    const auto labels = names_or_numbers(names, source.dimension(), "x");
    for (Index i = 0; proper_region && i < source.dimension(); ++i) {
        judge.add_coordinate(labels[i], series_of(kept.points(), i, walkers));
    }
    return with_state(judge.result(), source, labels);
}

} // namespace detail

/// Judges a chain of a Jeffreys density on what its manifold depends on: the outputs' principal
/// components, the log volume and the log of |theta|, which shows walkers that drift outward while
/// their outputs hardly change. In a proper region it judges the coordinates too.
template <decoder Decoder, region Region, chain_source Source, executor Executor = serial_executor>
verdict diagnose_manifold(const Decoder& map, const Region& area, const Source& source,
                          const manifold_widths& widths, std::span<const std::string> names = {},
                          const Executor& runner = {}) {
    return detail::judge_manifold([&](const matrix_view& points) { return decode(map, points); },
                                  std::isfinite(area.log_volume()), source, widths, names, runner);
}

} // namespace jeffreys
