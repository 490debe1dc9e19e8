#pragma once

#include <jeffreys/core/constraints.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/walker_set.hpp>

#include <algorithm>
#include <map>

namespace jeffreys {

struct run_plan {
    Index warmup = 1000; ///< Steps that tune the move and the ladder, and are not kept.
    Index steps = 1000;  ///< Steps after warm-up, in total across resumes.
    Index thin = 1;      ///< One step in this many is kept.
};

/// All that a run needs to go on. It holds no generator: step n draws from stream n of the seed.
/// Walker w of rung k is row k * walkers_per_rung() + w.
struct sampler_state {
    run_plan plan;
    Index step = 0; ///< Steps done, warm-up included.
    walker_set walkers;
    vector betas;
    matrix tuning; ///< The move's own numbers, one row a rung.

    Index evaluations = 0; ///< Of the tempered term, warm-up included.
    Index failures = 0;    ///< Evaluations that failed and were rejected, warm-up included.
    Index gathered = 0;    ///< Times that warm-up brought in a stranded walker.

    // Counted since warm-up ended.
    vector accepted;       ///< Moves, per row.
    vector swapped;        ///< Swaps, per pair of rungs.
    vector journey;        ///< Per row: 0, then 1 after the coldest rung, then 2 after the hottest.
    Index round_trips = 0; ///< From the coldest rung to the hottest and back.
    Index divergences = 0; ///< Of Hamiltonian paths on the coldest rung.
    matrix divergent_starts; ///< Where up to 256 of the latest of them began, one a row.
    // With a ladder, a replica is what moves from row to row in a swap.
    vector replicas; ///< Per row: the number of its replica.
    /// Per replica: its steps on the coldest rung, then each coordinate's mean there, then each
    /// one's sum of squares about that mean.
    matrix visits;

    /// If there are any, the walkers are in free coordinates, with the Jacobian in their reference.
    jeffreys::constraints constraints;

    /// What a move keeps that has no fixed size, by the place in `tuning` that it belongs to.
    std::map<Index, matrix> tuning_arrays;

    Index rungs() const { return betas.size(); }
    Index walkers_per_rung() const { return rungs() > 0 ? walkers.size() / rungs() : 0; }
    Index dimension() const { return walkers.points.cols(); }

    /// The number of the user's parameters, which exceeds `dimension()` by one for each simplex.
    Index chain_dimension() const {
        return constraints.empty() ? dimension() : constraints.dimension();
    }

    /// A walker's position in the user's coordinates.
    vector position(Index row) const;

    Index sampling_steps() const { return std::max<Index>(step - plan.warmup, 0); }
    Index kept_steps() const { return sampling_steps() / plan.thin; }

    /// Whether the step just done belongs in the chain.
    bool kept() const { return step > plan.warmup && sampling_steps() % plan.thin == 0; }

    /// The share of moves accepted, rungs by walkers.
    matrix acceptance() const;

    /// The share of swaps accepted between rungs k and k + 1.
    vector swap_rates() const;

    /// The share of each coordinate's variance that lies between replicas; empty without a ladder.
    /// Swaps carry every mode to every walker, so only this shows that no replica changes mode.
    vector variance_between_replicas() const;

    /// Counts a step that a replica has spent at this point of the coldest rung.
    void count_visit(Index replica, const vector_view& point);

private:
    double counted_steps() const {
        return static_cast<double>(step > plan.warmup ? sampling_steps()
                                                      : std::max<Index>(step, 1));
    }
};

namespace detail {

void check_plan(const run_plan& plan);

/// The array that belongs to this place in the state's tuning.
inline matrix& tuning_array(sampler_state& state, const double* place) {
    return state.tuning_arrays[place - state.tuning.data()];
}

/// Counts a divergent path of the coldest rung. Call it while the row still holds the path's start.
void record_divergence(sampler_state& state, Index row);

} // namespace detail
} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/sampling/detail/state.ipp>
#endif
