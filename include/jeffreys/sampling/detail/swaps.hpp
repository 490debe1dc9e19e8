#pragma once

#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/state.hpp>

#include <vector>

namespace jeffreys::detail {

/// Offers every walker a swap with a random one of the next rung, from the hottest pair down.
class rung_swapper {
public:
    /// Returns this step's swap rate for each pair of rungs.
    const vector& swap(sampler_state& state, random_stream& random);

private:
    static void count_round_trips(sampler_state& state);

    /// Welford's running mean and sum of squares.
    static void record_visits(sampler_state& state);

    std::vector<Index> pairing_;
    vector rates_;
};

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/sampling/detail/swaps.ipp>
#endif
