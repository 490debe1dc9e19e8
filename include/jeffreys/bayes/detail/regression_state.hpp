#pragma once

#include <jeffreys/bayes/detail/climb.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/state.hpp>

#include <vector>

namespace jeffreys::detail {

/// All that a fit needs to go on. It is whole whenever the fit reports progress, and however the
/// fit is left, so it may be stored then; going on from it gives the bits of an unbroken fit.
struct regression_state {
    // Where the scales are optimised.
    Index climbs = 0; ///< Finished, or the most allowed once no more can gain.
    climb current{};
    climb best{};
    matrix residuals{}; ///< Of the best.

    // Where they are sampled. Sampling may start again, and the totals span those attempts.
    Index sharpenings = 0;     ///< New starts from shorter length scales.
    Index slowings = 0;        ///< New starts with a more careful move.
    bool noise_raised = false; ///< A new start with a higher least noise.
    Index earlier_steps = 0;
    Index earlier_evaluations = 0;
    matrix start{};             ///< Of this attempt.
    sampler_state walk{};       ///< It has no rungs until the start is evaluated.
    std::vector<double> kept{}; ///< The rows of `sample_collector`.
};

} // namespace jeffreys::detail
