#pragma once

// Samples, a block at a time. A call through std::function costs nothing beside a block, and lets
// the code here be compiled once for all sources, decoders and executors.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <concepts>
#include <functional>

namespace jeffreys::detail {

/// How many rows of `size` numbers to decode at once: 128, or for long rows as many as make 8 MB,
/// in fours, which the products take together.
constexpr Index block_rows(Index size) {
    return std::clamp<Index>(250'000 / std::max<Index>(size, 1) * 4, 4, 128);
}

/// How many such rows to hold: as many as are wanted, or as make 32 MB, but at least 50.
constexpr Index rows_that_fit(Index wanted, Index size) {
    return std::min(std::max<Index>(4'000'000 / size, 50), wanted);
}

/// Calls task(first, count) on blocks of `total` rows that decode to `size` numbers each.
template <std::invocable<Index, Index> Task>
void for_row_blocks(const executor_view& runner, Index total, Index size, const Task& task) {
    const Index block = block_rows(size);
    runner.run(divide_up(total, block), [&](Index i, Index /*worker*/) {
        task(i * block, std::min(block, total - i * block));
    });
}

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

/// map(points), for consecutive samples. A walker that has not moved is not mapped again.
matrix map_moves(const row_function& map, const matrix_view& points, Index walkers);

/// How many blocks of samples are worked on at once.
inline Index sample_lanes(const executor_view& runner) {
    return std::min<Index>(2 * runner.workers(), 256);
}

/// Streams samples that decode to `size` numbers through work(block of points, number of its first
/// sample, lane), which runs on the executor. After each round of lanes, merge(lanes used, samples
/// done) runs on the caller's thread. The blocks do not depend on the executor, but the rounds do.
void for_each_block(const samples_view& samples, Index size, const executor_view& runner,
                    const std::function<void(const matrix_view&, Index, Index)>& work,
                    const std::function<void(Index, Index)>& merge);

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/statistics/detail/sample_blocks.ipp>
#endif
