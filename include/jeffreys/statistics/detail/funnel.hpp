#pragma once

// In a funnel the density rises without end as its neck narrows. Walkers stop where the neck gets
// narrower than their steps, and all stop at the same place, so they agree on a wrong answer.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/detail/quantiles.hpp>

#include <cmath>
#include <string>

namespace jeffreys::detail {

/// The share of steps in which a walker at or above this level moved.
inline double move_rate(const matrix& log_prob, double level) {
    const auto before = log_prob.topRows(log_prob.rows() - 1).array();
    const auto after = log_prob.bottomRows(before.rows()).array();
    return static_cast<double>((before >= level && before != after).count()) /
           static_cast<double>((before >= level).count());
}

/// Why a log probability, steps by walkers, shows a funnel whose neck is not sampled; else empty.
/// About a smooth peak it has a variance of d / 2, and falls further below its median than it rises
/// above. Heavy tails widen it too, but only downward.
inline std::string unsampled_neck(const matrix& log_prob, Index dimension, Index divergences) {
    if (log_prob.rows() < 100 || !((log_prob.array() - log_prob.mean()).square().mean() >
                                   2 * static_cast<double>(dimension))) {
        return {};
    }
    const vector sorted = sorted_copy(log_prob.reshaped<Eigen::RowMajor>());
    const auto at = [&](double share) { return sorted_quantile(sorted, share); };
    const double slowing = move_rate(log_prob, at(0.995)) / move_rate(log_prob, -infinity);
    if (at(0.95) - at(0.5) < 0.8 * (at(0.5) - at(0.05)) || !(divergences > 0 || slowing < 0.25)) {
        return {};
    }
    return text("a funnel: the log probability rises far above its usual value, and ",
                divergences > 0 ? "paths diverge" : "walkers hardly move there",
                ", so the neck is not sampled; reparameterise (non-centre a hierarchy)");
}

} // namespace jeffreys::detail
