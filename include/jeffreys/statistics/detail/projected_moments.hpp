#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>
#include <jeffreys/statistics/detail/wide_rows.hpp>

#include <algorithm>
#include <concepts>
#include <functional>
#include <span>
#include <vector>

namespace jeffreys::detail {

/// What one pass learns of the rows x = map(sample) - origin and their projections p = basis x.
struct projected_moments {
    double count;
    vector mean;            // of x
    double mean_square = 0; // of |x|
    matrix cross;           // the mean of p x'
    matrix second;          // the mean of p p'
    vector lowest;          // of p
    vector highest;
    // Sums of 1, p and p^2: a row for each bin of steps, and then for each group of walkers.
    Index step_bins;
    vector bin_counts;
    matrix bin_sums;
    matrix bin_squares;

    double mean_projection(Index axis) const {
        return bin_sums.col(axis).head(step_bins).sum() / count;
    }
};

/// The threads share a round's blocks to decode them, and then the columns to sum them. So there is
/// one sum, which takes the blocks in order.
inline projected_moments project_moments(const samples_view& samples, const row_function& map,
                                         const vector& origin, const matrix& basis,
                                         const executor_view& runner,
                                         const std::function<void(Index)>& report) {
    const Index rank = basis.rows();
    const Index size = basis.cols();
    const Index bins = std::min<Index>(samples.steps, 1024);
    const Index groups = samples.walkers < 8 ? 0 : std::min<Index>(samples.walkers, 256);
    const auto count = static_cast<double>(samples.steps * samples.walkers);
    projected_moments total{count,
                            vector::Zero(size),
                            0,
                            matrix::Zero(rank, size),
                            matrix::Zero(rank, rank),
                            vector::Constant(rank, infinity),
                            vector::Constant(rank, -infinity),
                            bins,
                            vector::Zero(bins + groups),
                            matrix::Zero(bins + groups, rank),
                            matrix::Zero(bins + groups, rank)};
    struct decoded_block {
        matrix rows;
        matrix projections; // a column for each row
        matrix second;
        double square = 0;
    };
    std::vector<decoded_block> blocks(static_cast<std::size_t>(sample_lanes(runner)));

    const auto work = [&](const matrix_view& points, Index first, Index lane) {
        decoded_block& own = blocks.begin()[lane];
        own = {}; // frees the last round's rows first
        own.rows = map_moves(map, points, samples.walkers);
        for (Index i = 0; i < own.rows.rows(); ++i) {
            add_scaled(&own.rows(i, 0), -1, origin.data(), size);
            own.square += own.rows.row(i).squaredNorm();
            require(own.square < infinity, "the output of sample ", first + i,
                    " is not finite; leave out the points where the model fails");
        }
        own.projections = project_rows(basis, own.rows);
        own.second = multiply(own.projections, own.projections.transpose());
    };
    const auto tally = [&](Index bin, const double* projections) {
        total.bin_counts[bin] += 1;
        for (Index j = 0; j < rank; ++j) {
            total.bin_sums(bin, j) += projections[j];
            total.bin_squares(bin, j) += projections[j] * projections[j];
            total.lowest[j] = std::min(total.lowest[j], projections[j]);
            total.highest[j] = std::max(total.highest[j], projections[j]);
        }
    };
    Index sample = 0;
    for_each_block(samples, size, runner, work, [&](Index used, Index done) {
        const auto round = std::span(blocks).first(static_cast<std::size_t>(used));
        for_column_strips(runner, size, [&](Index first, Index width) {
            for (const decoded_block& block : round) {
                add_product(block.projections, block.rows.middleCols(first, width),
                            total.cross.middleCols(first, width));
                for (Index i = 0; i < block.rows.rows(); ++i) {
                    add_scaled(&total.mean[first], 1, &block.rows(i, first), width);
                }
            }
        });
        for (const decoded_block& block : round) {
            total.mean_square += block.square;
            total.second += block.second;
            const matrix latest = block.projections.transpose();
            for (Index i = 0; i < latest.rows(); ++i, ++sample) {
                tally(sample / samples.walkers * bins / samples.steps, &latest(i, 0));
                if (groups > 0) {
                    tally(bins + sample % samples.walkers % groups, &latest(i, 0));
                }
            }
        }
        report(done);
    });
    total.mean /= count;
    total.mean_square /= count;
    total.cross /= count;
    total.second /= count;
    return total;
}

} // namespace jeffreys::detail
