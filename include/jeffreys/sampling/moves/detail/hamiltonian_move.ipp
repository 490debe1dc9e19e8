#pragma once

#include <jeffreys/sampling/moves/detail/hamiltonian/adaptation.hpp>
#include <jeffreys/sampling/moves/detail/hamiltonian/trajectory.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace jeffreys {
namespace detail {

inline constexpr double min_acceptance = 0.1; // so that one bad path cannot halt a whole rung

/// One step of the Hamiltonian move, from its four parts.
class hamiltonian_step {
public:
    void take(erased_context& context, const hamiltonian_options& options) {
        sampler_state& state = context.state;
        const bool dense = state.dimension() <= options.dense_metric_up_to;
        const auto for_each_rung = [&](auto action) {
            for (Index rung = 0; rung < state.rungs(); ++rung) {
                double* const numbers = &context.tuning(rung, 0);
                (this->*action)(
                    state, rung, path_adaptation(numbers),
                    metric_adaptation(numbers + path_adaptation::size, state.dimension(), dense),
                    options);
            }
        };
        paths_.plans.clear();
        for_each_rung(&hamiltonian_step::plan);
        paths_.velocities.resize(state.walkers.size(), state.dimension());
        std::generate_n(paths_.velocities.data(), paths_.velocities.size(),
                        [&] { return context.random.normal(); });
        paths_.follow(state, context.evaluator, context.periods);
        if (state.step < state.plan.warmup) {
            for_each_rung(&hamiltonian_step::adapt);
        }
        paths_.settle(state, context.random);
    }

private:
    static matrix_view points_of(const sampler_state& state, Index rung) {
        return state.walkers.points.middleRows(rung * state.walkers_per_rung(),
                                               state.walkers_per_rung());
    }

    const matrix& gradients_of(const sampler_state& state, Index rung) {
        gradients_.resize(state.walkers_per_rung(), state.dimension());
        for (Index walker = 0; walker < gradients_.rows(); ++walker) {
            gradient_at(state.walkers, rung * gradients_.rows() + walker, state.betas[rung],
                        gradients_.row(walker));
        }
        return gradients_;
    }

    /// Path times are spread evenly over 0.5 to 1.5 times the tuned one, so that none resonates.
    void plan(const sampler_state& state, Index rung, path_adaptation path, metric_adaptation shape,
              const hamiltonian_options& options) {
        if (!shape.metric().is_set()) {
            shape.start(points_of(state, rung), gradients_of(state, rung));
            path.start(state.dimension());
        }
        const bool warming = state.step < state.plan.warmup;
        const double jitter =
            0.5 + std::fmod(static_cast<double>(state.step) * std::numbers::phi, 1.0);
        const double step = path.step_size(warming);
        const Index leaps = std::llround(jitter * path.path_time(warming) / step);
        // With few leaps the count alone cannot vary, so the step size does.
        const double stretch = leaps <= 2 ? 0.7 + 0.3 * jitter : 1;
        paths_.plans.push_back({shape.metric(), state.betas[rung], stretch * step,
                                std::clamp<Index>(leaps, 1, options.max_leaps)});
    }

    void adapt(const sampler_state& state, Index rung, path_adaptation path,
               metric_adaptation shape, const hamiltonian_options& options) {
        const Index walkers = state.walkers_per_rung();
        double inverse_sum = 0;
        double counted = 0;
        for (Index row = rung * walkers; row < (rung + 1) * walkers; ++row) {
            // A long path may cross an edge of the support at any step size.
            if (paths_.outcomes[row] != path_end::left_support || paths_.plans[rung].leaps == 1) {
                inverse_sum += 1 / std::max(paths_.acceptance(row), min_acceptance);
                ++counted;
            }
        }
        const bool mostly_lost = 2 * counted < static_cast<double>(walkers);
        path.adapt((counted > 0 ? counted / inverse_sum : 0) - options.target_acceptance,
                   mostly_lost ? -0.5 : time_gradient(state, rung), options.max_leaps,
                   static_cast<double>(state.step) / static_cast<double>(state.plan.warmup));
        shape.adapt(points_of(state, rung), gradients_of(state, rung), state.step,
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
            if (paths_.acceptance(row) > 0) {
                before_ = state.walkers.points.row(row).transpose() - centre_;
                after_ = paths_.at.points.row(row).transpose() - centre_;
                paths_.plans[rung].metric.whiten(before_);
                paths_.plans[rung].metric.whiten(after_);
                const double slope = (after_.squaredNorm() - before_.squaredNorm()) *
                                     after_.dot(paths_.velocities.row(row));
                weight += paths_.acceptance(row);
                sum += paths_.acceptance(row) * slope;
                squares += paths_.acceptance(row) * slope * slope;
            }
        }
        const double ratio = sum / std::sqrt(weight * squares);
        return std::isfinite(ratio) ? ratio : 0;
    }

    lockstep_paths paths_;
    matrix gradients_;
    vector centre_;
    vector before_;
    vector after_;
};

} // namespace detail

JEFFREYS_INLINE hamiltonian_move::hamiltonian_move(hamiltonian_options options)
    : options_(options) {
    detail::require(options.target_acceptance > detail::min_acceptance &&
                        options.target_acceptance < 1,
                    "the target acceptance is ", options.target_acceptance,
                    "; give a number between ", detail::min_acceptance, " and 1");
    detail::require(options.max_leaps >= 1, "max_leaps is ", options.max_leaps, "; give 1 or more");
}

JEFFREYS_INLINE move_needs hamiltonian_move::needs(Index dimension) const {
    return {.spanning = false,
            .gradients = true,
            .allows_periods = true,
            .tuning = detail::path_adaptation::size +
                      detail::metric_adaptation::size(dimension,
                                                      dimension <= options_.dense_metric_up_to)};
}

JEFFREYS_INLINE std::string hamiltonian_move::description() const {
    return options_ == hamiltonian_options{}
               ? "hamiltonian"
               : detail::text("hamiltonian(target_acceptance ", options_.target_acceptance,
                              ", max_leaps ", options_.max_leaps, ", dense_metric_up_to ",
                              options_.dense_metric_up_to, ")");
}

JEFFREYS_INLINE void hamiltonian_move::step(detail::erased_context& context) {
    detail::scratch_in<detail::hamiltonian_step>(scratch_).take(context, options_);
}

} // namespace jeffreys
