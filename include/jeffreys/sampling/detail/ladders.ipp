#pragma once

#include <jeffreys/sampling/ladders.hpp>

#include <cmath>
#include <numbers>

namespace jeffreys {
namespace detail {

inline void check_rungs(Index rungs) {
    require(rungs >= 1 && rungs <= 10'000, "the ladder has ", rungs, " rungs; give 1 to 10000");
}

JEFFREYS_INLINE void check_betas(const vector& betas) {
    check_rungs(betas.size());
    require(betas[0] == 1, "the first beta is ", betas[0], "; a ladder starts at 1");
    for (Index k = 1; k < betas.size(); ++k) {
        require(betas[k] >= 0 && betas[k] < betas[k - 1], "beta ", k, " is ", betas[k], " after ",
                betas[k - 1], "; betas must fall, and stop at 0 or above");
    }
}

JEFFREYS_INLINE vector falling_powers(Index rungs, double ratio) {
    check_rungs(rungs);
    vector betas(rungs);
    for (Index k = 0; k < rungs; ++k) {
        betas[k] = std::pow(ratio, -static_cast<double>(k));
    }
    return betas;
}

/// The incomplete beta function I(x; d / 2, d / 2), by its recurrence in d. Boost's would add
/// seconds to the compilation of every sampler.
inline double symmetric_beta_share(double x, Index dimension) {
    const bool odd = dimension % 2 == 1;
    double share = odd ? 2 * std::asin(std::sqrt(x)) / std::numbers::pi : x;
    double term = odd ? 2 * std::sqrt(x * (1 - x)) / std::numbers::pi : x * (1 - x);
    for (Index d = odd ? 1 : 2; d < dimension; d += 2) {
        share -= (1 - 2 * x) * term;
        term *= 4 * x * (1 - x) * static_cast<double>(d + 1) / static_cast<double>(d + 2);
    }
    return share;
}

} // namespace detail

JEFFREYS_INLINE ladder ladder::down_to_prior() const {
    vector longer = vector::Zero(betas_.size() + 1);
    longer.head(betas_.size()) = betas_;
    return ladder(std::move(longer));
}

JEFFREYS_INLINE ladder geometric_ladder(Index rungs, Index dimension) {
    detail::require(dimension >= 1 && dimension <= 10'000'000, "a ladder for ", dimension,
                    " dimensions; give 1 to 10000000");
    double low = 1;
    double high = 32; // s is 25.3 in one dimension, and falls from there
    for (int halving = 0; halving < 60; ++halving) {
        const double ratio = (low + high) / 2;
        (2 * detail::symmetric_beta_share(1 / (1 + ratio), dimension) > 0.25 ? low : high) = ratio;
    }
    return ladder(detail::falling_powers(rungs, low));
}

JEFFREYS_INLINE ladder ladder_to_temperature(Index rungs, double hottest) {
    detail::require(rungs >= 2 && hottest > 1 && hottest < infinity, "a ladder of ", rungs,
                    " rungs to temperature ", hottest,
                    "; give 2 or more rungs and a finite temperature above 1");
    return ladder(
        detail::falling_powers(rungs, std::pow(hottest, 1 / static_cast<double>(rungs - 1))));
}

JEFFREYS_INLINE void adaptive_ladder::adapt(vector& current, const vector& swap_rates,
                                            Index step) const {
    const Index last = current.size() - 1;
    const double kappa = lag / (time * (static_cast<double>(step) + lag));
    if (last < 2 || kappa == 0) {
        return;
    }
    double old_temperature = 1;
    double temperature = 1;
    for (Index k = 1; k < last; ++k) {
        const double gap = 1 / current[k] - std::exchange(old_temperature, 1 / current[k]);
        temperature += gap * std::exp(kappa * (swap_rates[k - 1] - swap_rates[k]));
        current[k] = temperature;
    }
    const double hottest = 1 / current[last];
    const double keep_sum =
        current[last] > 0 ? (hottest - 1) / (temperature + hottest - old_temperature - 1) : 1;
    auto inner = current.segment(1, last - 1).array();
    inner = (1 + keep_sum * (inner - 1)).inverse();
}

} // namespace jeffreys
