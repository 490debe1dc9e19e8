#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

#include <algorithm>
#include <concepts>
#include <functional>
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

inline projected_moments project_moments(const samples_view& samples, const row_function& map,
                                         const vector& origin, const matrix& basis,
                                         const executor_view& runner,
                                         const std::function<void(Index)>& report) {
    const Index rank = basis.rows();
    const Index size = basis.cols();
    const Index bins = std::min<Index>(samples.steps, 1024);
    const Index groups = samples.walkers < 8 ? 0 : std::min<Index>(samples.walkers, 256);
    const matrix columns = basis.transpose();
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
    struct lane_sums {
        vector sum;
        double square;
        matrix cross;
        matrix second;
        matrix latest; // the projections of the latest block
    };
    std::vector<lane_sums> lanes(sample_lanes, {total.mean, 0, total.cross, total.second, {}});

    const auto work = [&](const matrix_view& points, Index first, Index lane) {
        matrix rows = map(points);
        lane_sums& own = lanes.begin()[lane];
        for (Index i = 0; i < rows.rows(); ++i) {
            add_scaled(&rows(i, 0), -1, origin.data(), size);
            add_scaled(own.sum.data(), 1, &rows(i, 0), size);
            own.square += rows.row(i).squaredNorm();
            require(own.square < infinity, "the output of sample ", first + i,
                    " is not finite; leave out the points where the model fails");
        }
        own.latest = multiply(rows, columns);
        const matrix transposed = own.latest.transpose();
        own.cross += multiply(transposed, rows);
        own.second += multiply(transposed, own.latest);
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
    for_each_block(samples, runner, work, [&](Index used, Index done) {
        for (Index lane = 0; lane < used; ++lane) {
            const matrix& latest = lanes.begin()[lane].latest;
            for (Index i = 0; i < latest.rows(); ++i, ++sample) {
                tally(sample / samples.walkers * bins / samples.steps, &latest(i, 0));
                if (groups > 0) {
                    tally(bins + sample % samples.walkers % groups, &latest(i, 0));
                }
            }
        }
        report(done);
    });

    for (const lane_sums& lane : lanes) {
        add_scaled(total.mean.data(), 1 / count, lane.sum.data(), size);
        total.mean_square += lane.square / count;
        add_scaled(total.cross.data(), 1 / count, lane.cross.data(), rank * size);
        add_scaled(total.second.data(), 1 / count, lane.second.data(), rank * rank);
    }
    return total;
}

} // namespace jeffreys::detail
