#pragma once

// Ways in which a series of steps by walkers can show that it is not yet a sample.

#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>
#include <jeffreys/statistics/detail/quantiles.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace jeffreys::detail {

/// Walkers that never moved, or moved far more rarely than the median walker.
inline std::vector<Index> idle_walkers(const matrix_view& series) {
    const Index gaps = series.rows() - 1;
    const vector moves = (series.topRows(gaps).array() != series.bottomRows(gaps).array())
                             .cast<double>()
                             .colwise()
                             .sum();
    const double median = median_of(moves);
    std::vector<Index> idle;
    for (Index walker = 0; walker < moves.size(); ++walker) {
        if (median >= 10 && moves[walker] <= median / 20) {
            idle.push_back(walker);
        }
    }
    return idle;
}

/// If some value is crossed by no walker and has walkers on both sides, the fewer of the two sides.
inline std::vector<Index> separated_walkers(const matrix_view& series) {
    const vector lowest = series.colwise().minCoeff();
    const vector highest = series.colwise().maxCoeff();
    std::vector<Index> order(series.cols());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](Index walker) { return lowest[walker]; });
    double reached = highest[order[0]];
    for (auto next = order.begin() + 1; next != order.end(); ++next) {
        if (lowest[*next] > reached) {
            std::vector<Index> fewer = 2 * (next - order.begin()) <= series.cols()
                                           ? std::vector(order.begin(), next)
                                           : std::vector(next, order.end());
            std::ranges::sort(fewer);
            return fewer;
        }
        reached = std::max(reached, highest[*next]);
    }
    return {};
}

/// The mean of the last quarter less that of the first. A trend inflates an autocorrelation time
/// until it hides itself, so the error comes from the scatter about a straight line, or from the
/// walkers' disagreement if that is larger.
inline estimate drift(const matrix_view& series) {
    const Index quarter = series.rows() / 4;
    const vector changes = (series.bottomRows(quarter) - series.topRows(quarter)).colwise().mean();
    const auto walkers = static_cast<double>(series.cols());
    const double from_walkers =
        (changes.array() - changes.mean()).square().mean() / std::max(walkers - 1, 1.0);
    const vector time = vector::LinSpaced(series.rows(), -1, 1).normalized();
    const vector average = series.rowwise().mean();
    const matrix residual = average - average.dot(time) * time;
    // A quarter's mean has four times the variance of the whole, and there are two quarters.
    return {changes.mean(), std::sqrt(std::max(from_walkers, 8 * variance_of_mean(residual)))};
}

} // namespace jeffreys::detail
