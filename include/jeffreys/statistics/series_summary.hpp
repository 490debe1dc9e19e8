#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <vector>

namespace jeffreys {

/// What a series of steps by walkers says of one quantity. All but `ensemble_ess` is as Vehtari,
/// Gelman, Simpson, Carpenter and Buerkner (2021) define it and ArviZ computes it, and so takes the
/// walkers for independent chains.
struct series_summary {
    estimate mean;
    estimate sd;
    std::vector<estimate> quantiles;

    double mean_ess = 0;
    double sd_ess = 0;
    double bulk_ess = 0;     ///< Of the ranks.
    double tail_ess = 0;     ///< The lesser of the 5% and the 95% quantile's.
    double ensemble_ess = 0; ///< Of the mean, from the walkers' average. Coupling lowers it.

    double bulk_rhat = 0;
    double folded_rhat = 0; ///< Of the distance from the median.
    double rhat = 0;        ///< The larger of the two.
};

/// It needs at least four steps. There is a quantile for each share.
series_summary summarise_series(const matrix_view& series,
                                const std::vector<double>& shares = {0.05, 0.5, 0.95});

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/statistics/detail/series_summary.ipp>
#endif
