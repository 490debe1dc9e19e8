#pragma once

// A swap changes no walker's tempered term, so the number of walkers above a level, over all rungs,
// changes only when a move crosses that level. If a narrow peak traps a few walkers, swaps hand it
// round and every rung looks well mixed, but that number stands still.

#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace jeffreys::detail {

struct level_mixing {
    double level = 0;
    /// The count's effective sample size, times the share of its due variance that it shows.
    double renewals = infinity;
};

/// Evenly spaced levels across the finite range of each of the first `rungs` rungs, in order.
inline std::vector<double> levels_across(const matrix& terms, Index walkers, Index rungs) {
    constexpr int parts = 16;
    std::vector<double> levels;
    for (Index k = 0; k < rungs; ++k) {
        const auto own = terms.middleCols(k * walkers, walkers).array();
        const double highest = own.maxCoeff();
        const double lowest = (own > -infinity).select(own, highest).minCoeff();
        for (int i = 1; i < parts && highest - lowest > 0.1; ++i) { // less weighs nothing
            levels.push_back(std::lerp(lowest, highest, static_cast<double>(i) / parts));
        }
    }
    std::ranges::sort(levels);
    return levels;
}

/// `terms` is steps by (rungs * walkers). In equilibrium the walkers are independent, so the
/// count's variance is the sum over them of p (1 - p), with p their rung's share above the level.
inline level_mixing slowest_level(const matrix& terms, Index walkers, Index judged_rungs) {
    const std::vector<double> levels = levels_across(terms, walkers, judged_rungs);
    matrix by_step = matrix::Zero(std::ssize(levels) + 1, terms.rows());
    matrix by_rung = matrix::Zero(by_step.rows(), terms.cols() / walkers);
    for (Index step = 0; step < terms.rows(); ++step) {
        for (Index row = 0; row < terms.cols(); ++row) {
            const Index passed =
                std::ranges::lower_bound(levels, terms(step, row)) - levels.begin();
            ++by_step(passed, step);
            ++by_rung(passed, row / walkers);
        }
    }
    level_mixing worst;
    for (Index i = std::ssize(levels); i > 0; --i) {
        const Eigen::ArrayXd shares =
            by_rung.row(i).transpose() / static_cast<double>(terms.rows() * walkers);
        const double due = static_cast<double>(walkers) * (shares * (1 - shares)).sum();
        if (due > 0.1) {
            const matrix count = by_step.row(i).transpose();
            const double shown = (count.array() - count.mean()).square().mean() / due;
            const double renewals =
                shown < 0.25 ? 0 : std::min(shown, 1.0) * effective_sample_size(count);
            if (renewals < worst.renewals) {
                worst = {levels[i - 1], renewals};
            }
        }
        by_step.row(i - 1) += by_step.row(i);
        by_rung.row(i - 1) += by_rung.row(i);
    }
    return worst;
}

} // namespace jeffreys::detail
