#pragma once

namespace jeffreys {

/// What every judged quantity must meet. The first two are those of Vehtari et al. (2021).
struct convergence_criteria {
    /// Sound walkers give more by chance if they are short or many; see `verdict::allowed_rhat`.
    double max_rhat = 1.01;
    double min_ess = 400;  ///< In the bulk, in each tail and in the spread.
    double min_times = 50; ///< The chain's length, in autocorrelation times.
};

} // namespace jeffreys
