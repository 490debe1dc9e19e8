#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/hamiltonian_tuning.hpp>
#include <jeffreys/sampling/leapfrog.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

namespace jeffreys {

struct hamiltonian_options {
    double target_acceptance = 0.7; ///< Of the harmonic mean over walkers, which heeds the worst.
    Index max_leaps = 256;          ///< Gradients per path.
    Index dense_metric_up_to = 64;  ///< In more dimensions the metric is diagonal.

    bool operator==(const hamiltonian_options&) const = default;
};

/// Hamiltonian Monte Carlo with all walkers in step. During warm-up each rung tunes its step size,
/// its metric, and its path length by the ChEES criterion (Hoffman, Radul and Sountsov 2021).
/// Paths reflect at the walls of a region.
class hamiltonian_move {
public:
    hamiltonian_move() = default;

    explicit hamiltonian_move(hamiltonian_options options) : options_(options) {
        detail::require(options.target_acceptance > min_acceptance && options.target_acceptance < 1,
                        "the target acceptance is ", options.target_acceptance,
                        "; give a number between ", min_acceptance, " and 1");
        detail::require(options.max_leaps >= 1, "max_leaps is ", options.max_leaps,
                        "; give 1 or more");
    }

    move_needs needs(Index dimension) const {
        return {.spanning = false,
                .gradients = true,
                .allows_periods = true,
                .tuning = detail::hamiltonian_tuning::size(dimension, dense(dimension))};
    }

    std::string description() const {
        return options_ == hamiltonian_options{}
                   ? "hamiltonian"
                   : detail::text("hamiltonian(target_acceptance ", options_.target_acceptance,
                                  ", max_leaps ", options_.max_leaps, ", dense_metric_up_to ",
                                  options_.dense_metric_up_to, ")");
    }

    template <batch_evaluator Evaluator>
    void advance(step_context<Evaluator>& context) {
        static_assert(
            Evaluator::differentiable,
            "the Hamiltonian move needs gradients: give the prior and the likelihood a member "
            "value_and_gradient(point, gradient), or wrap a lambda in with_gradient");
        sampler_state& state = context.state;
        plan_paths(state, context.tuning);
        paths_.velocities.resize(state.walkers.size(), state.dimension());
        for (double& velocity : paths_.velocities.reshaped<Eigen::RowMajor>()) {
            velocity = context.random.normal();
        }
        paths_.integrate(context, plans_);
        for (Index rung = 0; state.step < state.plan.warmup && rung < state.rungs(); ++rung) {
            adapt(state, rung);
        }
        for (Index row = 0; row < state.walkers.size(); ++row) {
            if (paths_.energy_errors[row] < context.random.exponential()) {
                state.walkers.copy_row(row, paths_.ends, row);
                ++state.accepted[row];
            }
            if (row < state.walkers_per_rung() &&
                paths_.outcomes[row] == detail::path_end::diverged) {
                ++state.divergences;
            }
        }
    }

private:
    static constexpr double min_acceptance = 0.1; // so that one bad path cannot halt a whole rung

    bool dense(Index dimension) const { return dimension <= options_.dense_metric_up_to; }

    static matrix_view points_of(const sampler_state& state, Index rung) {
        return state.walkers.points.middleRows(rung * state.walkers_per_rung(),
                                               state.walkers_per_rung());
    }

    const matrix& gradients_of(const sampler_state& state, Index rung) {
        gradients_.resize(state.walkers_per_rung(), state.dimension());
        for (Index walker = 0; walker < gradients_.rows(); ++walker) {
            detail::gradient_at(state.walkers, rung * gradients_.rows() + walker, state.betas[rung],
                                gradients_.row(walker));
        }
        return gradients_;
    }

    /// Path times are spread evenly over 0.5 to 1.5 times the tuned one, so that none resonates.
    void plan_paths(const sampler_state& state, matrix_ref tuning) {
        const bool warming = state.step < state.plan.warmup;
        const double jitter =
            0.5 + std::fmod(static_cast<double>(state.step) * std::numbers::phi, 1.0);
        before_.resize(state.dimension());
        after_.resize(state.dimension());
        centre_.resize(state.dimension());
        plans_.clear();
        for (Index rung = 0; rung < state.rungs(); ++rung) {
            detail::hamiltonian_tuning tuned(tuning.row(rung).data(), state.dimension(),
                                             dense(state.dimension()));
            if (!tuned.started()) {
                tuned.start(points_of(state, rung), gradients_of(state, rung));
            }
            const double step = tuned.step_size(warming);
            const Index leaps = std::llround(jitter * tuned.path_time(warming) / step);
            // With few leaps the count alone cannot vary, so the step size does.
            const double stretch = leaps <= 2 ? 0.7 + 0.3 * jitter : 1;
            plans_.push_back(
                {tuned, stretch * step, std::clamp<Index>(leaps, 1, options_.max_leaps)});
        }
    }

    double acceptance(Index row) const {
        return std::exp(-std::max(paths_.energy_errors[row], 0.0));
    }

    void adapt(const sampler_state& state, Index rung) {
        const Index walkers = state.walkers_per_rung();
        detail::path_plan& plan = plans_[rung];
        double inverse_sum = 0;
        double counted = 0;
        for (Index row = rung * walkers; row < (rung + 1) * walkers; ++row) {
            // A long path may cross an edge of the support at any step size.
            if (paths_.outcomes[row] != detail::path_end::left_support || plan.leaps == 1) {
                inverse_sum += 1 / std::max(acceptance(row), min_acceptance);
                ++counted;
            }
        }
        const bool mostly_lost = 2 * counted < static_cast<double>(walkers);
        plan.tuning.adapt_path(
            (counted > 0 ? counted / inverse_sum : 0) - options_.target_acceptance,
            mostly_lost ? -0.5 : time_gradient(state, rung), options_.max_leaps,
            static_cast<double>(state.step) / static_cast<double>(state.plan.warmup));
        plan.tuning.adapt_metric(points_of(state, rung), gradients_of(state, rung), state.step,
                                 state.plan.warmup);
    }

    /// ChEES is the mean square of the change in |z|^2, z being the whitened, centred position.
    /// Each path gives (|z'|^2 - |z|^2) (z' . velocity') for its derivative by the path time. This
    /// is their mean over their root mean square, weighted by acceptance.
    double time_gradient(const sampler_state& state, Index rung) {
        const Index first = rung * state.walkers_per_rung();
        centre_ = points_of(state, rung).colwise().mean();
        double weight = 0;
        double sum = 0;
        double squares = 0;
        for (Index row = first; row < first + state.walkers_per_rung(); ++row) {
            if (acceptance(row) > 0) {
                before_ = state.walkers.points.row(row).transpose() - centre_;
                after_ = paths_.ends.points.row(row).transpose() - centre_;
                plans_[rung].tuning.whiten(before_);
                plans_[rung].tuning.whiten(after_);
                const double slope = (after_.squaredNorm() - before_.squaredNorm()) *
                                     after_.dot(paths_.velocities.row(row));
                weight += acceptance(row);
                sum += acceptance(row) * slope;
                squares += acceptance(row) * slope * slope;
            }
        }
        const double ratio = sum / std::sqrt(weight * squares);
        return std::isfinite(ratio) ? ratio : 0;
    }

    hamiltonian_options options_;
    std::vector<detail::path_plan> plans_;
    detail::leapfrog paths_;
    matrix gradients_;
    vector centre_;
    vector before_;
    vector after_;
};

static_assert(full_move<hamiltonian_move>);

} // namespace jeffreys
