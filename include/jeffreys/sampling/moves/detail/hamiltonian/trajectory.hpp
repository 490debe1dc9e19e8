#pragma once

#include <jeffreys/sampling/moves/detail/hamiltonian/integrator.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

/// Every walker's path, followed in lockstep for as many leaps as its rung plans.
class lockstep_paths : public phase_points {
public:
    /// From the state's walkers. `plans` and the starting `velocities` must be set.
    void follow(const sampler_state& state, evaluator_view& evaluator,
                std::span<const period> periods) {
        at = state.walkers;
        outcomes.assign(at.size(), path_end::reached);
        energy_errors.resize(at.size());
        start_energies_.resize(at.size());
        moving_.resize(at.size());
        for (Index row = 0; row < at.size(); ++row) {
            moving_[row] = row;
            start_energies_[row] = energy(row);
        }
        for (Index leap = 1; !moving_.empty(); ++leap) {
            integrator_.leap(*this, moving_, evaluator, periods);
            std::erase_if(moving_, [&](Index row) {
                energy_errors[row] = energy(row) - start_energies_[row];
                outcomes[row] =
                    energy_errors[row] < divergent_energy ? path_end::reached : path_end::diverged;
                return outcomes[row] != path_end::reached || leap == plan(row).leaps;
            });
        }
        for (Index row = 0; row < at.size(); ++row) {
            energy_errors[row] = outcomes[row] == path_end::reached ? energy_errors[row] : infinity;
        }
    }

    double acceptance(Index row) const { return std::exp(-std::max(energy_errors[row], 0.0)); }

    /// The Metropolis test of each path's end.
    void settle(sampler_state& state, random_stream& random) const {
        for (Index row = 0; row < at.size(); ++row) {
            if (energy_errors[row] < random.exponential()) {
                state.walkers.copy_row(row, at, row);
                ++state.accepted[row];
            }
            if (row < state.walkers_per_rung() && outcomes[row] == path_end::diverged) {
                record_divergence(state, row);
            }
        }
    }

    vector energy_errors;

private:
    static constexpr double divergent_energy = 1000;

    leapfrog integrator_;
    std::vector<Index> moving_;
    vector start_energies_;
};

} // namespace jeffreys::detail
