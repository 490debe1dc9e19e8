#pragma once

// The Metropolis test, with delayed rejection (Modi, Barnett and Carpenter 2024). A path that has
// met a place too sharp for its step is followed again with a quarter of the step. Its new end is
// accepted only if the long steps also fail on the way back, which keeps detailed balance.

#include <jeffreys/sampling/moves/detail/hamiltonian/trajectory.hpp>

#include <cmath>
#include <vector>

namespace jeffreys::detail {

class path_settlement {
public:
    /// Only a path that diverges on its last try counts as a divergence.
    void settle(erased_context& context, const lockstep_paths& paths, bool may_retry) {
        rows_.clear();
        rows_.reserve(paths.at.size());
        for (Index row = 0; row < paths.at.size(); ++row) {
            if (paths.energy_errors[row] < context.random.exponential()) {
                accept(context.state, paths, row);
            } else if (may_retry && has_failed(paths, row)) {
                rows_.push_back(row);
            } else {
                count_divergence(context.state, paths, row);
            }
        }
        if (!rows_.empty() || fine_.at.size() != paths.at.size()) { // the first takes the room
            retry(context, paths);
        }
    }

private:
    static bool has_failed(const lockstep_paths& paths, Index row) {
        return paths.energy_errors[row] > 10 && paths.outcomes[row] != path_end::left_support;
    }

    static void accept(sampler_state& state, const lockstep_paths& paths, Index row) {
        state.walkers.copy_row(row, paths.at, row);
        ++state.accepted[row];
    }

    static void count_divergence(sampler_state& state, const lockstep_paths& paths, Index row) {
        if (row < state.walkers_per_rung() && paths.outcomes[row] == path_end::diverged) {
            record_divergence(state, row);
        }
    }

    void retry(erased_context& context, const lockstep_paths& paths) {
        constexpr Index parts = 4;
        fine_.plans.clear();
        back_.plans.clear();
        for (const path_plan& plan : paths.plans) {
            fine_.plans.push_back(
                {plan.metric, plan.beta, plan.step_size / parts, plan.leaps * parts});
            back_.plans.push_back(plan);
        }
        fine_.velocities = paths.first_velocities;
        fine_.follow(context.state.walkers, context.evaluator, context.periods, &rows_);
        std::erase_if(rows_, [&](Index row) {
            count_divergence(context.state, fine_, row);
            return fine_.outcomes[row] != path_end::reached;
        });
        back_.velocities = -fine_.velocities;
        back_.follow(fine_.at, context.evaluator, context.periods, &rows_);
        for (const Index row : rows_) {
            const double log_ratio = std::log1p(-back_.acceptance(row)) -
                                     std::log1p(-paths.acceptance(row)) - fine_.energy_errors[row];
            if (has_failed(back_, row) && -log_ratio < context.random.exponential()) {
                accept(context.state, fine_, row);
            }
        }
    }

    std::vector<Index> rows_;
    lockstep_paths fine_;
    lockstep_paths back_;
};

} // namespace jeffreys::detail
