#pragma once

#include <jeffreys/sampling/detail/swaps.hpp>

#include <numeric>
#include <utility>

namespace jeffreys::detail {

JEFFREYS_INLINE const vector& rung_swapper::swap(sampler_state& state, random_stream& random) {
    const Index walkers = state.walkers_per_rung();
    rates_.resize(state.rungs() - 1);
    pairing_.resize(walkers);
    for (Index rung = state.rungs() - 2; rung >= 0; --rung) {
        std::iota(pairing_.begin(), pairing_.end(), (rung + 1) * walkers);
        random.shuffle(pairing_);
        const double beta_gap = state.betas[rung] - state.betas[rung + 1];
        const vector& tempered = state.walkers.tempered.values;
        double swaps = 0;
        for (Index walker = 0; walker < walkers; ++walker) {
            const Index cold = rung * walkers + walker;
            const Index hot = pairing_[walker];
            if (beta_gap * (tempered[hot] - tempered[cold]) > -random.exponential()) {
                state.walkers.swap_rows(cold, hot);
                std::swap(state.journey[cold], state.journey[hot]);
                std::swap(state.replicas[cold], state.replicas[hot]);
                ++swaps;
            }
        }
        state.swapped[rung] += swaps;
        rates_[rung] = swaps / static_cast<double>(walkers);
    }
    count_round_trips(state);
    record_visits(state);
    return rates_;
}

JEFFREYS_INLINE void rung_swapper::count_round_trips(sampler_state& state) {
    auto coldest = state.journey.head(state.walkers_per_rung()).array();
    auto hottest = state.journey.tail(state.walkers_per_rung()).array();
    state.round_trips += (coldest == 2).count();
    coldest = 1;
    hottest = (2 * hottest).min(2);
}

JEFFREYS_INLINE void rung_swapper::record_visits(sampler_state& state) {
    for (Index row = 0; row < state.walkers_per_rung(); ++row) {
        state.count_visit(static_cast<Index>(state.replicas[row]), state.walkers.points.row(row));
    }
}

} // namespace jeffreys::detail
