#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/sampling/concepts.hpp>

#include <cmath>
#include <string>

namespace jeffreys {

/// The snooker move (ter Braak and Vrugt 2008): y = x + gamma u (u . (z1 - z2)) for three partners,
/// where u is the unit vector along x - z. The correction is (d - 1) log(|y - z| / |x - z|).
struct snooker_move {
    double gamma = 1.7;

    double propose(const vector_view& point, partners& others, random_stream& random,
                   vector_ref proposal) const {
        others.choose(3, random);
        others.difference(others[1], others[2], proposal);
        vector& offset = others.scratch();
        others.difference(point, others[0], offset);
        // y - z = stretch (x - z)
        const double stretch = 1 + gamma * offset.dot(proposal) / offset.squaredNorm();
        offset *= stretch;
        if (!std::isfinite(stretch) || !others.is_nearest_image(offset)) {
            return -infinity;
        }
        proposal = others[0] + offset;
        return static_cast<double>(point.size() - 1) * std::log(std::abs(stretch));
    }

    move_needs needs(Index /*dimension*/) const {
        detail::require(gamma > 0 && gamma < infinity, "the snooker move's gamma is ", gamma,
                        "; give a positive number");
        return {.walkers = 6, .allows_periods = true, .continuous = true};
    }

    std::string description() const {
        return gamma == snooker_move{}.gamma ? "snooker"
                                             : detail::text("snooker(gamma ", gamma, ")");
    }
};

static_assert(ensemble_proposal<snooker_move>);

} // namespace jeffreys
