#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/sample_blocks.hpp>
#include <jeffreys/statistics/subspace.hpp>

#include <algorithm>
#include <concepts>
#include <vector>

namespace jeffreys {

/// Turns points into longer or shorter rows, one for each. It may be called from several threads.
template <class Map>
concept row_map = requires(const Map& map, const matrix_view& points) {
    { map(points) } -> std::convertible_to<matrix>;
};

namespace detail {

/// What one pass learns of the rows x = map(sample) - origin and their projections p = basis x.
struct projected_moments {
    vector mean;            // of x
    double mean_square = 0; // of |x|
    matrix cross;           // the mean of p x'
    matrix second;          // the mean of p p'
    vector lowest;          // of p
    vector highest;
    vector bin_counts; // the steps are cut into bins; a row for each holds sums of p and of p^2
    matrix bin_sums;
    matrix bin_squares;
};

template <sample_source Source, row_map Map, executor Executor, std::invocable<Index> Report>
projected_moments project_moments(const Source& samples, const Map& map, const vector& origin,
                                  const matrix& basis, const Executor& runner,
                                  const Report& report) {
    const Index rank = basis.rows();
    const Index size = basis.cols();
    const Index bins = std::min<Index>(samples.steps(), 1024);
    const matrix columns = basis.transpose();
    projected_moments total{vector::Zero(size),
                            0,
                            matrix::Zero(rank, size),
                            matrix::Zero(rank, rank),
                            vector::Constant(rank, infinity),
                            vector::Constant(rank, -infinity),
                            vector::Zero(bins),
                            matrix::Zero(bins, rank),
                            matrix::Zero(bins, rank)};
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
            rows.row(i) -= origin.transpose();
            own.sum += rows.row(i).transpose();
            own.square += rows.row(i).squaredNorm();
            require(own.square < infinity, "the output of sample ", first + i,
                    " is not finite; leave out the points where the model fails");
        }
        own.latest = multiply(rows, columns);
        const matrix transposed = own.latest.transpose();
        add_product(own.cross, transposed, rows);
        add_product(own.second, transposed, own.latest);
    };
    Index sample = 0;
    for_each_block(samples, runner, work, [&](Index used, Index done) {
        for (Index lane = 0; lane < used; ++lane) {
            const matrix& latest = lanes.begin()[lane].latest;
            for (Index i = 0; i < latest.rows(); ++i) {
                const Index bin = sample++ / samples.walkers() * bins / samples.steps();
                total.bin_counts[bin] += 1;
                total.bin_sums.row(bin) += latest.row(i);
                total.bin_squares.row(bin) += latest.row(i).cwiseAbs2();
                total.lowest = total.lowest.cwiseMin(latest.row(i).transpose());
                total.highest = total.highest.cwiseMax(latest.row(i).transpose());
            }
        }
        report(done);
    });

    const auto count = static_cast<double>(sample);
    for (const lane_sums& lane : lanes) {
        total.mean += lane.sum / count;
        total.mean_square += lane.square / count;
        total.cross += lane.cross / count;
        total.second += lane.second / count;
    }
    return total;
}

} // namespace detail
} // namespace jeffreys
