#pragma once

#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/hamiltonian_tuning.hpp>
#include <jeffreys/sampling/periods.hpp>
#include <jeffreys/sampling/walker_set.hpp>

#include <cmath>
#include <vector>

namespace jeffreys::detail {

/// Writes the gradient of reference + beta * tempered.
inline void gradient_at(const walker_set& set, Index row, double beta, vector_ref out) {
    out = set.reference.gradients.row(row);
    if (beta > 0) {
        out += beta * set.tempered.gradients.row(row).transpose();
    }
}

/// How the walkers of one rung travel during one step.
struct path_plan {
    hamiltonian_tuning tuning;
    double step_size;
    Index leaps;
};

enum class path_end { reached, left_support, diverged };

/// Integrates every walker's path in lockstep, so that each leap is one batch of gradients.
/// Velocities are whitened, so the energy is |velocity|^2 / 2 - log density.
class leapfrog {
public:
    walker_set ends;
    matrix velocities;
    vector energy_errors;
    std::vector<path_end> outcomes;

    /// `velocities` must hold the starting velocities.
    template <batch_evaluator Evaluator>
    void integrate(step_context<Evaluator>& context, const std::vector<path_plan>& plans) {
        const sampler_state& state = context.state;
        const Index walkers = state.walkers_per_rung();
        begin(state);
        for (Index leap = 1; !moving_.empty(); ++leap) {
            std::erase_if(moving_, [&](Index row) {
                const path_plan& plan = plans[row / walkers];
                kick(row, plan, state.betas[row / walkers]);
                return !drift(row, plan, context);
            });
            context.evaluator.evaluate(ends, moving_);
            std::erase_if(moving_, [&](Index row) {
                const path_plan& plan = plans[row / walkers];
                return !land(row, plan, state.betas[row / walkers]) || leap == plan.leaps;
            });
        }
    }

private:
    static constexpr double divergent_energy = 1000;
    static constexpr int max_bounces = 1000;

    void begin(const sampler_state& state) {
        const Index rows = state.walkers.size();
        ends = state.walkers;
        outcomes.assign(rows, path_end::reached);
        energy_errors.resize(rows);
        start_energies_.resize(rows);
        moving_.resize(rows);
        for (vector* scratch : {&plain_, &whitened_, &normal_}) {
            scratch->resize(state.dimension());
        }
        for (Index row = 0; row < rows; ++row) {
            moving_[row] = row;
            start_energies_[row] = energy(row, state.betas[row / state.walkers_per_rung()]);
        }
    }

    double energy(Index row, double beta) const {
        return velocities.row(row).squaredNorm() / 2 - ends.log_density(row, beta);
    }

    bool fail(Index row, path_end outcome) {
        outcomes[row] = outcome;
        energy_errors[row] = infinity;
        return false;
    }

    void kick(Index row, const path_plan& plan, double beta) {
        gradient_at(ends, row, beta, plain_);
        plan.tuning.to_force(plain_, whitened_);
        velocities.row(row) += plan.step_size / 2 * whitened_.transpose();
    }

    /// Moves in a straight line, with a mirror reflection at each wall (Neal 2011).
    template <batch_evaluator Evaluator>
    bool drift(Index row, const path_plan& plan, step_context<Evaluator>& context) {
        auto point = ends.points.row(row).transpose();
        auto velocity = velocities.row(row).transpose();
        double time_left = plan.step_size;
        plan.tuning.to_position(velocity, plain_);
        if constexpr (requires { context.evaluator.next_wall(point, plain_, normal_); }) {
            // On a circle a wall may be the seam, so there a path goes on, and is rejected outside.
            for (int bounces = 0; context.periods.empty(); ++bounces) {
                const double time = context.evaluator.next_wall(point, plain_, normal_);
                if (!(time < time_left)) {
                    break;
                }
                if (bounces == max_bounces) {
                    return fail(row, path_end::diverged);
                }
                point += time * plain_;
                time_left -= time;
                plan.tuning.to_force(normal_, whitened_);
                velocity -= 2 * velocity.dot(whitened_) / whitened_.squaredNorm() * whitened_;
                plan.tuning.to_position(velocity, plain_);
            }
        }
        point += time_left * plain_;
        wrap(context.periods, point);
        return point.allFinite() || fail(row, path_end::diverged);
    }

    bool land(Index row, const path_plan& plan, double beta) {
        if (ends.log_density(row, beta) == -infinity) {
            return fail(row, path_end::left_support);
        }
        kick(row, plan, beta);
        energy_errors[row] = energy(row, beta) - start_energies_[row];
        return energy_errors[row] < divergent_energy || fail(row, path_end::diverged);
    }

    std::vector<Index> moving_;
    vector start_energies_;
    vector plain_;
    vector whitened_;
    vector normal_;
};

} // namespace jeffreys::detail
