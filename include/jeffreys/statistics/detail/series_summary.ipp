#pragma once

#include <jeffreys/statistics/autocorrelation.hpp>
#include <jeffreys/statistics/detail/normal_scores.hpp>
#include <jeffreys/statistics/detail/quantiles.hpp>
#include <jeffreys/statistics/detail/split_walkers.hpp>
#include <jeffreys/statistics/series_summary.hpp>

#include <boost/math/special_functions/beta.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys {
namespace detail {

inline double quantile_ess(const matrix& halves, const vector& sorted, double share) {
    return split_walkers(at_most(halves, sorted_quantile(sorted, share))).effective_size();
}

/// The share of the density below a sample quantile has a beta distribution. The error is half the
/// distance between the samples at its 16% and 84% points, whose ranks are rounded outward.
inline estimate quantile_estimate(const matrix& halves, const vector& sorted, double share) {
    using in_double = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    const double size = quantile_ess(halves, sorted, share);
    const auto count = static_cast<double>(sorted.size());
    const auto first_rank_reaching = [&](double chance) {
        Index low = 0;
        Index high = sorted.size();
        while (high - low > 1) {
            const Index rank = (low + high) / 2;
            const double below = boost::math::ibeta(size * share + 1, size * (1 - share) + 1,
                                                    static_cast<double>(rank) / count, in_double());
            (below < chance ? low : high) = rank;
        }
        return high;
    };
    const double lower = sorted[std::max<Index>(first_rank_reaching(0.1586553) - 2, 0)];
    const double upper = sorted[first_rank_reaching(0.8413447) - 1];
    return {sorted_quantile(sorted, share), (upper - lower) / 2};
}

} // namespace detail

JEFFREYS_INLINE series_summary summarise_series(const matrix_view& series,
                                                const std::vector<double>& shares) {
    using detail::split_walkers;
    const matrix halves = detail::split_in_time(series);
    detail::require(series.allFinite(), "a series holds a NaN or an infinity, so it has no mean");
    const auto count = static_cast<double>(series.size());
    series_summary out;

    const double mean = series.mean() + 0.0; // which turns -0 into 0
    const matrix squares = (series.array() - mean).square();
    const double variance = squares.mean();
    const double sd = std::sqrt(variance * count / (count - 1));
    out.mean_ess = split_walkers(halves).effective_size();
    out.sd_ess = split_walkers(detail::split_in_time(squares)).effective_size();
    out.mean = {mean, sd / std::sqrt(out.mean_ess)};
    out.sd = {sd, 0};
    out.ensemble_ess = count;
    if (series.minCoeff() < series.maxCoeff()) {
        const double scatter = (squares.array() / variance - 1).square().mean();
        out.sd.error = std::sqrt(variance * scatter / out.sd_ess) / 2;
        out.ensemble_ess = variance / detail::variance_of_mean(series.rowwise().mean());
    }

    const detail::normal_scores scores(halves, detail::rank_scores(halves.size()));
    split_walkers bulk(scores.bulk);
    out.bulk_ess = bulk.effective_size();
    out.bulk_rhat = bulk.rhat();
    out.folded_rhat = split_walkers(scores.folded).rhat();
    out.rhat = std::max(out.bulk_rhat, out.folded_rhat);

    const vector sorted = halves.size() == series.size()
                              ? scores.sorted
                              : detail::sorted_copy(series.reshaped<Eigen::RowMajor>());
    out.tail_ess = std::min(detail::quantile_ess(halves, sorted, 0.05),
                            detail::quantile_ess(halves, sorted, 0.95));
    for (const double share : shares) {
        detail::require(share > 0 && share < 1, "a quantile's share is ", share,
                        "; give a number between 0 and 1");
        out.quantiles.push_back(detail::quantile_estimate(halves, sorted, share));
    }
    return out;
}

} // namespace jeffreys
