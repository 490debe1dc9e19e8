#pragma once

#include <jeffreys/core/types.hpp>

namespace jeffreys {

struct hamiltonian_options {
    double target_acceptance = 0.7; ///< Of the harmonic mean over walkers, which heeds the worst.
    Index max_leaps = 256;          ///< In one path; a second try has four times as many.
    Index dense_metric_up_to = 64;  ///< In more, the metric is a diagonal and a few directions.

    bool operator==(const hamiltonian_options&) const = default;
};

} // namespace jeffreys
