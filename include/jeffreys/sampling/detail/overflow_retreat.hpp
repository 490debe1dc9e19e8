#pragma once

#include <jeffreys/sampling/detail/density_probe.hpp>

#include <cmath>

namespace jeffreys::detail {

/// Takes a walker at whose start the density overflows toward the best of its rung, or toward the
/// origin, by halves.
inline void retreat_from_overflow(sampler_state& state, Index row, density_probe& probe) {
    const Index walkers = state.walkers_per_rung();
    const double beta = state.betas[row / walkers];
    vector anchor = vector::Zero(state.dimension());
    double highest = -infinity;
    for (Index other = row - row % walkers; other / walkers == row / walkers; ++other) {
        if (is_usable(state.walkers, other, beta) &&
            state.walkers.log_density(other, beta) > highest) {
            highest = state.walkers.log_density(other, beta);
            anchor = state.walkers.points.row(other);
        }
    }
    const vector offset = state.walkers.points.row(row).transpose() - anchor;
    for (int halvings = 1; halvings < 40 && !is_usable(state.walkers, row, beta); ++halvings) {
        probe.visit(
            1,
            [&](Index /*k*/, vector_ref trial) {
                trial = anchor + std::ldexp(1.0, -halvings) * offset;
            },
            [&](Index /*k*/, Index at) {
                if (is_usable(probe.set, at, beta)) {
                    state.walkers.copy_row(row, probe.set, at);
                    ++state.gathered;
                }
            });
    }
}

} // namespace jeffreys::detail
