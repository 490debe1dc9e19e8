#pragma once

#include <jeffreys/sampling/moves/detail/hamiltonian/step.hpp>

#include <numeric>

namespace jeffreys::detail {

/// The Hamiltonian move within another move. It has walkers of its own, with gradients, and a clock
/// that starts late. Its tuning lives in the last columns of the outer move's.
class nested_paths {
public:
    /// Puts the walkers where the outer ones are, and evaluates them. `first_step` is its step 0.
    erased_context enter(erased_context& outer, evaluator_view& evaluator, Index columns,
                         Index first_step) {
        const sampler_state& from = outer.state;
        const Index rows = from.walkers.size();
        state_.plan.warmup = from.plan.warmup - first_step;
        state_.step = from.step - first_step;
        state_.betas = from.betas;
        state_.constraints = from.constraints;
        state_.accepted.setZero(rows);
        state_.tuning = outer.tuning.rightCols(columns);
        for (auto& [place, numbers] : state_.tuning_arrays) {
            if (!from.tuning_arrays.contains(outer_place(outer, place))) {
                numbers.resize(0, 0);
            }
        }
        for (const auto& [place, numbers] : from.tuning_arrays) {
            const Index column = place % from.tuning.cols() - outer_place(outer, 0);
            if (column >= 0 && column < columns) {
                state_.tuning_arrays[place / from.tuning.cols() * columns + column] = numbers;
            }
        }
        walker_set& set = state_.walkers;
        set.points = from.walkers.points;
        for (term_values* term : {&set.reference, &set.tempered}) {
            term->values.resize(rows);
            term->gradients.setZero(rows, from.dimension());
            term->blobs.setZero(rows, 0);
        }
        everyone_.resize(rows);
        std::iota(everyone_.begin(), everyone_.end(), 0);
        evaluator.evaluate(set, everyone_);
        return {state_, evaluator, outer.random, outer.periods, state_.tuning};
    }

    void keep_tuning(erased_context& outer) const {
        outer.tuning.rightCols(state_.tuning.cols()) = state_.tuning;
        for (const auto& [place, numbers] : state_.tuning_arrays) {
            if (place < state_.tuning.size()) {
                outer.state.tuning_arrays[outer_place(outer, place)] = numbers;
            }
        }
    }

    hamiltonian_step hamiltonian;

private:
    Index outer_place(const erased_context& outer, Index place) const {
        const Index columns = state_.tuning.cols();
        const Index first = outer.tuning.data() - outer.state.tuning.data();
        return place / columns * outer.state.tuning.cols() + first + outer.tuning.cols() - columns +
               place % columns;
    }

    sampler_state state_;
    std::vector<Index> everyone_;
};

} // namespace jeffreys::detail
