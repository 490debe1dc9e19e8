#pragma once

// Samples, a block at a time. A call through std::function costs nothing beside a block, and lets
// the code here be compiled once for all sources, decoders and executors.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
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

/// Any executor, as an argument.
struct executor_view {
    using task = std::function<void(Index, Index)>;

    template <executor Executor>
    executor_view(const Executor& runner)
        : run_tasks([&runner](Index count, const task& work) { runner.run(count, work); }) {}

    std::function<void(Index, const task&)> run_tasks;
};

template <sample_source Source>
Index sample_count(const Source& samples) {
    return samples.steps() * samples.walkers();
}

/// At most `limit` samples, evenly spread over the steps and taken from the walkers in turn.
inline matrix thin_samples(const samples_view& samples, Index limit) {
    if (samples.steps * samples.walkers <= limit) {
        return samples.read_steps(0, samples.steps);
    }
    matrix points(limit, samples.dimension);
    matrix step;
    for (Index i = 0, held = -1; i < limit; ++i) {
        if (const Index wanted = i * samples.steps / limit; wanted != held) {
            step = samples.read_steps(wanted, 1);
            held = wanted;
        }
        std::copy_n(&step(i % samples.walkers, 0), points.cols(), &points(i, 0));
    }
    return points;
}

/// Streams the samples through work(block of points, number of its first sample, lane), which runs
/// on the executor. After each round of lanes, merge(lanes used, samples done) runs on the caller's
/// thread. The blocks do not depend on the executor.
inline void for_each_block(const samples_view& samples, const executor_view& runner,
                           const std::function<void(const matrix_view&, Index, Index)>& work,
                           const std::function<void(Index, Index)>& merge) {
    constexpr Index round_rows = sample_lanes * sample_block_rows;
    const Index stride = std::max<Index>(round_rows / samples.walkers, 1);
    for (Index step = 0; step < samples.steps; step += stride) {
        const matrix points = samples.read_steps(step, std::min(stride, samples.steps - step));
        const Index before = step * samples.walkers;
        for (Index start = 0; start < points.rows(); start += round_rows) {
            const Index end = std::min(start + round_rows, points.rows());
            const Index lanes = divide_up(end - start, sample_block_rows);
            runner.run_tasks(lanes, [&](Index lane, Index /*worker*/) {
                const Index first = start + lane * sample_block_rows;
                work(points.middleRows(first, std::min(sample_block_rows, end - first)),
                     before + first, lane);
            });
            merge(lanes, before + end);
        }
    }
}

} // namespace jeffreys::detail
