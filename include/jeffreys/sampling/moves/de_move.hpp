#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/sampling/concepts.hpp>

#include <cmath>
#include <string>

namespace jeffreys {

/// Differential evolution (ter Braak 2006): y = x + gamma (c1 - c2) for two partners.
struct de_move {
    double gamma = 0;     ///< 0 means 2.38 / sqrt(2 d). With 1, walkers jump between modes.
    double jitter = 1e-5; ///< The relative standard deviation of gamma.

    double propose(const vector_view& point, partners& others, random_stream& random,
                   vector_ref proposal) const {
        const double typical =
            gamma > 0 ? gamma : 2.38 / std::sqrt(2 * static_cast<double>(point.size()));
        others.choose(2, random);
        others.difference(others[0], others[1], proposal);
        proposal = point + typical * (1 + jitter * random.normal()) * proposal;
        return 0;
    }

    move_needs needs(Index /*dimension*/) const {
        detail::require(gamma >= 0 && jitter >= 0 && gamma + jitter < infinity,
                        "differential evolution has gamma ", gamma, " and jitter ", jitter,
                        "; give finite numbers, 0 or more");
        return {.walkers = 4, .allows_periods = true, .continuous = true};
    }

    std::string description() const {
        return gamma == 0 && jitter == de_move{}.jitter
                   ? "de"
                   : detail::text("de(gamma ", gamma, ", jitter ", jitter, ")");
    }
};

static_assert(ensemble_proposal<de_move>);

} // namespace jeffreys
