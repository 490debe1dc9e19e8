#pragma once

#include <jeffreys/core/constraints.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/failures.hpp>
#include <jeffreys/sampling/periods.hpp>

#include <cstdint>
#include <iostream>
#include <vector>

namespace jeffreys {

struct sampler_options {
    Index walkers = 0; ///< Per rung; 0 means one for each starting point.
    std::uint64_t seed = 0;
    std::vector<period> periods{};
    on_failure failures = on_failure::stop;
    bool allow_few_walkers = false; ///< Fewer than twice the dimension, for an ensemble move.
    jeffreys::constraints constraints{};
    bool gather_walkers = true; ///< Warm-up brings in walkers that are stranded.
    bool check_gradient = true; ///< Refuses at the start a gradient that differences contradict.
    /// Where `run` says what the data resolve under a Jeffreys prior. If null, it does not look.
    std::ostream* notices = &std::clog;
    /// Walkers may start where the density is -inf, as in emcee, and wait for a proposal inside.
    bool allow_outside_start = false;
};

} // namespace jeffreys
