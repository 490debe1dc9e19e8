#pragma once

#include <jeffreys/statistics/detail/sample_blocks.hpp>

#include <algorithm>
#include <vector>

namespace jeffreys::detail {

JEFFREYS_INLINE matrix thin_samples(const samples_view& samples, Index limit) {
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

JEFFREYS_INLINE matrix map_moves(const row_function& map, const matrix_view& points,
                                 Index walkers) {
    std::vector<Index> places(points.rows());
    matrix moves(points.rows(), points.cols());
    Index count = 0;
    for (Index i = 0; i < points.rows(); ++i) {
        const bool stayed = i >= walkers && points.row(i) == points.row(i - walkers);
        places[i] = stayed ? places[i - walkers] : count++;
        moves.row(places[i]) = points.row(i);
    }
    matrix rows = map(moves.topRows(count));
    rows.conservativeResize(points.rows(), Eigen::NoChange);
    for (Index i = points.rows() - 1; i > 0 && places[i] < i; --i) { // no place is after its row
        rows.row(i) = rows.row(places[i]);
    }
    return rows;
}

JEFFREYS_INLINE void
for_each_block(const samples_view& samples, Index size, const executor_view& runner,
               const std::function<void(const matrix_view&, Index, Index)>& work,
               const std::function<void(Index, Index)>& merge) {
    const Index block = block_rows(size);
    const Index round_rows = sample_lanes(runner) * block;
    const Index stride = std::max<Index>(2048 / samples.walkers, 1);
    for (Index step = 0; step < samples.steps; step += stride) {
        const matrix points = samples.read_steps(step, std::min(stride, samples.steps - step));
        const Index before = step * samples.walkers;
        for (Index start = 0; start < points.rows(); start += round_rows) {
            const Index end = std::min(start + round_rows, points.rows());
            const Index lanes = divide_up(end - start, block);
            runner.run(lanes, [&](Index lane, Index /*worker*/) {
                const Index first = start + lane * block;
                work(points.middleRows(first, std::min(block, end - first)), before + first, lane);
            });
            merge(lanes, before + end);
        }
    }
}

} // namespace jeffreys::detail
