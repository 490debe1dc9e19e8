#pragma once

// Samples, a block at a time. A call through std::function costs nothing beside a block, and lets
// the code here be compiled once for all sources, decoders and executors.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/core/types.hpp>

#include <functional>

namespace jeffreys::detail {

/// Blocks that are worked on at once. Each lane keeps its own sums, so that their order is fixed.
inline constexpr Index sample_lanes = 16;
inline constexpr Index sample_block_rows = 128;

/// The rows of a matrix as a sample source of one walker, without a copy.
struct borrowed_rows {
    const matrix_view& points;

    Index steps() const { return points.rows(); }
    static Index walkers() { return 1; }
    Index dimension() const { return points.cols(); }
    matrix read_steps(Index first, Index count) const { return points.middleRows(first, count); }
};

using row_function = std::function<matrix(const matrix_view&)>;

/// Any sample source, as an argument.
struct samples_view {
    template <sample_source Source>
    samples_view(const Source& source)
        : steps(source.steps()), walkers(source.walkers()), dimension(source.dimension()),
          read_steps(
              [&source](Index first, Index count) { return source.read_steps(first, count); }) {}

    Index steps;
    Index walkers;
    Index dimension;
    std::function<matrix(Index, Index)> read_steps;
};

template <sample_source Source>
Index sample_count(const Source& samples) {
    return samples.steps() * samples.walkers();
}

/// At most `limit` samples, evenly spread over the steps and taken from the walkers in turn.
matrix thin_samples(const samples_view& samples, Index limit);

/// Streams the samples through work(block of points, number of its first sample, lane), which runs
/// on the executor. After each round of lanes, merge(lanes used, samples done) runs on the caller's
/// thread. The blocks do not depend on the executor.
void for_each_block(const samples_view& samples, const executor_view& runner,
                    const std::function<void(const matrix_view&, Index, Index)>& work,
                    const std::function<void(Index, Index)>& merge);

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/statistics/detail/sample_blocks.ipp>
#endif
