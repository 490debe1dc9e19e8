#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/detail/missed_volume.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/model/detail/volume_of.hpp>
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
                       const executor_view& runner, const convergence_criteria& criteria) {
    const Index stride = diagnosis_stride(source);
    const Index walkers = source.walkers();
    const point_set kept = thinned(source, stride);
    convergence_judge judge(criteria);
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
    if (proper_region) {
        add_coordinates(judge, source, labels);
    }
    return with_state(judge.result(), source, labels);
}

/// Holds a judged chain against independent draws from its region.
template <chain_source Source>
void judge_against(verdict& found, region_draws& draws, const Source& source, Index thin,
                   std::span<const std::string> names) {
    if (found.min_ess < 20) { // too few to show anything
        return;
    }
    const Index stride = divide_up(source.steps(), divide_up(Index{1} << 15, source.walkers()));
    const matrix log_volumes = thinned_log_volume(source, stride);
    const measured_points samples{thinned(source, stride).points(),
                                  log_volumes.reshaped<Eigen::RowMajor>()};
    add_reason(found, missed_volume(samples, found.min_ess,
                                    draws.for_run(source.steps() * source.walkers() * thin),
                                    names_or_numbers(names, source.dimension(), "x")));
}

} // namespace detail

/// Judges a chain of a Jeffreys density on what its manifold depends on: the outputs' principal
/// components, the log volume and the log of |theta|, which shows walkers that drift outward while
/// their outputs hardly change. In a proper region it judges the coordinates too, and holds the
/// chain against independent draws from the region.
template <decoder Decoder, region Region, chain_source Source, executor Executor = serial_executor>
verdict diagnose_manifold(const Decoder& map, const Region& area, const Source& source,
                          const manifold_widths& widths, std::span<const std::string> names = {},
                          const Executor& runner = {}, const convergence_criteria& criteria = {}) {
    const bool proper = std::isfinite(area.log_volume());
    verdict found =
        detail::judge_manifold([&](const matrix_view& points) { return decode(map, points); },
                               proper, source, widths, names, runner, criteria);
    if (proper) {
        detail::region_draws draws(area, detail::volume_of(map), 0, runner);
        detail::judge_against(found, draws, source, 1, names);
    }
    return found;
}

} // namespace jeffreys
