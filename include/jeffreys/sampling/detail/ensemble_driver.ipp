#pragma once

#include <jeffreys/sampling/detail/ensemble_driver.hpp>

#include <numeric>

namespace jeffreys::detail {

JEFFREYS_INLINE bool accept_or_reject(sampler_state& state, const walker_set& proposals, Index row,
                                      double correction, random_stream& random) {
    const double beta = state.betas[state.rungs() == 1 ? 0 : row / state.walkers_per_rung()];
    const double log_ratio =
        correction + proposals.log_density(row, beta) - state.walkers.log_density(row, beta);
    const bool accepted = log_ratio > -random.exponential();
    if (accepted) {
        state.walkers.copy_row(row, proposals, row);
        ++state.accepted[row];
    }
    return accepted;
}

JEFFREYS_INLINE void half_steps::split(const sampler_state& state, random_stream& random) {
    const Index walkers = state.walkers_per_rung();
    proposals.resize_like(state.walkers, state.walkers.size());
    corrections.resize(state.walkers.size());
    scratch.resize(state.dimension());
    pending.reserve(state.walkers.size());
    order.resize(state.walkers.size());
    std::iota(order.begin(), order.end(), 0);
    for (Index rung = 0; rung < state.rungs(); ++rung) {
        partners(state.walkers.points, std::span(order).subspan(rung * walkers, walkers), {},
                 scratch)
            .choose(walkers / 2, random);
    }
}

JEFFREYS_INLINE void half_steps::settle(sampler_state& state, random_stream& random) {
    for (const Index row : pending) {
        accept_or_reject(state, proposals, row, corrections[row], random);
    }
}

} // namespace jeffreys::detail
