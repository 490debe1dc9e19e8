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

template <decoder Decoder, executor Executor>
matrix principal_components(const Decoder& map, const manifold_widths& widths, const matrix& points,
                            const Executor& runner) {
    matrix components(points.rows(), widths.axes.rows());
    runner.run(divide_up(points.rows(), sample_block_rows), [&](Index block, Index /*worker*/) {
        const Index first = block * sample_block_rows;
        const Index count = std::min(sample_block_rows, points.rows() - first);
        components.middleRows(first, count) =
            widths.project(decode(map, points.middleRows(first, count)));
    });
    return components;
}

} // namespace detail

/// Judges a chain of a Jeffreys density on what its manifold depends on: the outputs' principal
/// components, the log volume and the log of |theta|, which shows walkers that drift outward while
/// their outputs hardly change. In a proper region it judges the coordinates too.
template <decoder Decoder, region Region, chain_source Source, executor Executor = serial_executor>
verdict diagnose_manifold(const Decoder& map, const Region& area, const Source& source,
                          const manifold_widths& widths, std::span<const std::string> names = {},
                          const Executor& runner = {}) {
    const Index stride = detail::diagnosis_stride(source);
    const Index walkers = source.walkers();
    const point_set kept = detail::thinned(source, stride);
    convergence_judge judge;
    const matrix log_radius = kept.points().rowwise().norm().array().log();
    judge.add("the log radius", detail::series_of(log_radius, 0, walkers));

    // What varies by rounding alone says nothing of the chain: a linear map's log volume, or a
    // component across a flat manifold.
    const matrix log_volume = detail::thinned_log_volume(source, stride);
    if (log_volume.maxCoeff() - log_volume.minCoeff() > 1e-4) {
        judge.add("the log volume", log_volume);
    }
    const matrix components = detail::principal_components(map, widths, kept.points(), runner);
    for (Index i = 0; i < components.cols() && widths.widths[i] > 1e-6 * widths.widths[0]; ++i) {
        judge.add(detail::text("principal component ", i + 1),
                  detail::series_of(components, i, walkers));
    }
    const auto labels = detail::names_or_numbers(names, source.dimension(), "x");
    for (Index i = 0; std::isfinite(area.log_volume()) && i < source.dimension(); ++i) {
        judge.add_coordinate(labels[i], detail::series_of(kept.points(), i, walkers));
    }
    return detail::with_state(judge.result(), source, labels);
}

} // namespace jeffreys
