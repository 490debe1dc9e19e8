#pragma once

#include <jeffreys/sampling/moves/detail/hamiltonian/integrator.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

/// Every walker's path, followed in lockstep for as many leaps as its rung plans.
class lockstep_paths : public phase_points {
public:
    /// Follows them with fresh velocities.
    void launch(erased_context& context) {
        first_velocities.resize(context.state.walkers.size(), context.state.dimension());
        std::generate_n(first_velocities.data(), first_velocities.size(),
                        [&] { return context.random.normal(); });
        velocities = first_velocities;
        follow(context.state.walkers, context.evaluator, context.periods);
    }

    /// From these points, or only from some rows of them. `plans` and `velocities` must be set.
    void follow(const walker_set& starts, evaluator_view& evaluator,
                std::span<const period> periods, const std::vector<Index>* rows = nullptr) {
        at = starts;
        outcomes.assign(at.size(), path_end::reached);
        reflected.assign(at.size(), false);
        energy_errors.setZero(at.size());
        integrator_.reserve(at);
        moving_.reserve(at.size());
        start_energies_.resize(at.size());
        moving_.resize(rows != nullptr ? std::ssize(*rows) : at.size());
        for (Index i = 0; i < std::ssize(moving_); ++i) {
            moving_[i] = rows != nullptr ? (*rows)[i] : i;
            start_energies_[moving_[i]] = energy(moving_[i]);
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

    /// Call it before the secants of a rung. A wall adds no gradient, so it counts as a curvature:
    /// that of the walkers' spread, times the share of paths that met it, twice if they were lost.
    void feel_walls(const sampler_state& state, Index rung) {
        const Index walkers = state.walkers_per_rung();
        double met = 0;
        for (Index row = rung * walkers; row < (rung + 1) * walkers; ++row) {
            met += outcomes[row] == path_end::left_support ? 2 : reflected[row] ? 1 : 0;
        }
        walls_.setZero(state.dimension());
        for (Index i = 0; met > 0 && i < walls_.size(); ++i) {
            const auto column =
                state.walkers.points.col(i).segment(rung * walkers, walkers).array();
            const double squares = (column - column.mean()).square().sum();
            walls_[i] = squares > 0 ? met / squares : 0;
        }
    }

    /// A path's move and the change of the gradient over it, whitened. False if it has none.
    bool secant(const sampler_state& state, Index row, std::span<const period> periods,
                vector& move, vector& change) {
        const path_plan& own = plan(row);
        move = at.points.row(row) - state.walkers.points.row(row);
        if (!move.allFinite() || at.log_density(row, own.beta) == -infinity) {
            return false;
        }
        take_nearest_image(periods, move);
        change.resizeLike(move);
        gradient_.resizeLike(move);
        gradient_at(at, row, own.beta, gradient_);
        gradient_at(state.walkers, row, own.beta, change);
        gradient_ -= change + walls_.cwiseProduct(move);
        own.metric.whiten(move);
        own.metric.to_force(gradient_, change);
        return change.allFinite();
    }

    matrix first_velocities;
    vector energy_errors;

private:
    static constexpr double divergent_energy = 1000;

    leapfrog integrator_;
    std::vector<Index> moving_;
    vector start_energies_;
    vector gradient_;
    vector walls_;
};

} // namespace jeffreys::detail
