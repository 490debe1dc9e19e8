#pragma once

#include <jeffreys/sampling/detail/ensemble_driver.hpp>
#include <jeffreys/sampling/detail/evaluator_view.hpp>
#include <jeffreys/sampling/moves/detail/hamiltonian/approach.hpp>
#include <jeffreys/sampling/moves/detail/hamiltonian/settlement.hpp>
#include <jeffreys/sampling/moves/hamiltonian_options.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace jeffreys::detail {

inline constexpr double min_acceptance = 0.1; // so that one bad path cannot halt a whole rung

/// One step of the Hamiltonian move, from its parts.
class hamiltonian_step {
public:
    void take(erased_context& context, const hamiltonian_options& options) {
        sampler_state& state = context.state;
        const bool warming = state.step < state.plan.warmup;
        look_at(context, options);
        if (!shapes_[0].metric.is_set()) {
            for (Index rung = 0; rung < state.rungs(); ++rung) {
                shapes_[rung].metric.set_widths(first_widths(state, rung));
                path_adaptation(&context.tuning(rung, 0))
                    .start(state.dimension(), warming ? 1 : 0.1);
            }
            if (warming) {
                return approach(context, shapes_).run();
            }
        }
        const tuning_clock clock(state);
        for (Index rung = 0; warming && rung < state.rungs(); ++rung) {
            path_adaptation path(&context.tuning(rung, 0));
            if (path.rewind(clock)) {
                shapes_[rung].end_window();
            }
            if (clock.progress() < rough_share && path.is_at_longest_step() &&
                is_far_too_narrow(state, rung)) {
                path.start(state.dimension(), 1);
                return approach(context, shapes_).run();
            }
        }
        const bool tuning = warming && path_adaptation(&context.tuning(0, 0)).is_due(clock);
        plans_.clear();
        for (Index rung = 0; rung < state.rungs(); ++rung) {
            const path_adaptation path(&context.tuning(rung, 0));
            const double turn = warming ? path.steps_taken() : static_cast<double>(state.step);
            plan(state, rung, path, std::fmod(turn * std::numbers::phi, 1.0),
                 warming && !tuning ? 1 : options.max_leaps);
        }
        if (tuning) {
            tune(context, options);
        } else {
            launch(context);
        }
        settlement_.settle(context, paths_, !warming);
    }

    /// Whether `take` would change the tuning.
    bool would_tune(erased_context& context, const hamiltonian_options& options) {
        look_at(context, options);
        return !shapes_[0].metric.is_set() ||
               (context.state.step < context.state.plan.warmup &&
                path_adaptation(&context.tuning(0, 0)).is_due(tuning_clock(context.state)));
    }

    /// A step that tunes nothing, with this share of the tuned time. Its jitter is drawn, so that
    /// several in a row are reversible too.
    void travel(erased_context& context, const hamiltonian_options& options, double share) {
        look_at(context, options);
        const double phase = context.random.uniform();
        plans_.clear();
        for (Index rung = 0; rung < context.state.rungs(); ++rung) {
            plan(context.state, rung, path_adaptation(&context.tuning(rung, 0)), phase,
                 options.max_leaps, share);
        }
        launch(context);
        settlement_.settle(context, paths_, false);
    }

private:
    void look_at(erased_context& context, const hamiltonian_options& options) {
        sampler_state& state = context.state;
        periods_ = context.periods;
        shapes_.clear();
        for (Index rung = 0; rung < state.rungs(); ++rung) {
            shapes_.emplace_back(state, &context.tuning(rung, path_adaptation::size),
                                 state.dimension() <= options.dense_metric_up_to);
        }
    }

    void launch(erased_context& context) {
        paths_.plans.clear();
        std::ranges::copy(plans_, std::back_inserter(paths_.plans));
        paths_.launch(context);
    }

    void tune(erased_context& context, const hamiltonian_options& options) {
        sampler_state& state = context.state;
        walker_caution caution(state, &context.tuning(0, 0));
        paths_.plans.clear();
        for (Index row = 0; row < state.walkers.size(); ++row) {
            paths_.plans.push_back(plans_[row / state.walkers_per_rung()]);
            paths_.plans.back().step_size *= caution.share_of_step(row);
        }
        paths_.launch(context);
        for (Index row = 0; row < state.walkers.size(); ++row) {
            if (is_telling(row)) {
                caution.note(row, paths_.acceptance(row));
            }
        }
        for (Index rung = 0; rung < state.rungs(); ++rung) {
            adapt_path(state, rung, path_adaptation(&context.tuning(rung, 0)), options);
            adapt_metric(state, rung);
        }
    }

    /// A long path may cross an edge of the support at any step size.
    bool is_telling(Index row) const {
        return paths_.outcomes[row] != path_end::left_support || paths_.plans[row].leaps == 1;
    }

    /// A path's acceptance, or 0 if its walker could not take the rung's step.
    double merit(Index rung, Index row) const {
        return paths_.plans[row].step_size == plans_[rung].step_size ? paths_.acceptance(row) : 0;
    }

    /// A rung's positions about their mean, one a row.
    const matrix& centred(const sampler_state& state, Index rung) {
        const Index walkers = state.walkers_per_rung();
        offsets_ = state.walkers.points.middleRows(rung * walkers, walkers);
        centre_ = offsets_.row(0);
        for (Index walker = 0; walker < walkers; ++walker) {
            offsets_.row(walker) -= centre_;
            take_nearest_image(periods_, offsets_.row(walker));
        }
        before_ = offsets_.colwise().mean();
        centre_ += before_;
        return offsets_.rowwise() -= before_.transpose();
    }

    /// As when walkers were brought in from a cliff, for which the metric was fitted.
    bool is_far_too_narrow(const sampler_state& state, Index rung) {
        before_ = centred(state, rung).row(0);
        shapes_[rung].metric.whiten(before_);
        return before_.squaredNorm() > 1e4 * static_cast<double>(before_.size());
    }

    /// sqrt(sd(x) / sd(gradient)), by medians, and at most three times the walkers' own.
    vector first_widths(const sampler_state& state, Index rung) {
        const matrix& offsets = centred(state, rung);
        matrix gradients(offsets.rows(), offsets.cols());
        for (Index walker = 0; walker < offsets.rows(); ++walker) {
            gradient_at(state.walkers, rung * offsets.rows() + walker, state.betas[rung],
                        gradients.row(walker));
        }
        const auto deviation = [](const vector& values) {
            return 1.5 * median_of((values.array() - median_of(values)).abs());
        };
        vector widths(offsets.cols());
        for (Index i = 0; i < widths.size(); ++i) {
            const double spread = deviation(offsets.col(i));
            const double found =
                std::min(std::sqrt(spread / deviation(gradients.col(i))), 3 * spread);
            widths[i] = found > 0 && found < infinity ? found : 1;
        }
        return widths;
    }

    /// Path times are spread evenly over 0.5 to 1.5 times the tuned one, so that none resonates.
    void plan(const sampler_state& state, Index rung, path_adaptation path, double phase,
              Index max_leaps, double share = 1) {
        const bool warming = state.step < state.plan.warmup;
        const double jitter = 0.5 + phase;
        const double time = share * path.path_time(warming);
        const double step = std::min(path.step_size(warming), share < 1 ? time : infinity);
        const Index leaps = std::llround(jitter * time / step);
        // With few leaps the count alone cannot vary, so the step size does.
        const double stretch = leaps <= 2 ? 0.7 + 0.3 * jitter : 1;
        plans_.push_back({shapes_[rung].metric, state.betas[rung], stretch * step,
                          std::clamp<Index>(leaps, 1, max_leaps)});
    }

    void adapt_path(const sampler_state& state, Index rung, path_adaptation path,
                    const hamiltonian_options& options) {
        const Index walkers = state.walkers_per_rung();
        double inverse_sum = 0;
        double counted = 0;
        for (Index row = rung * walkers; row < (rung + 1) * walkers; ++row) {
            if (is_telling(row)) {
                inverse_sum += 1 / std::max(merit(rung, row), min_acceptance);
                ++counted;
            }
        }
        const bool mostly_lost = 2 * counted < static_cast<double>(walkers);
        path.adapt((counted > 0 ? counted / inverse_sum : 0) - options.target_acceptance,
                   mostly_lost ? -0.5 : time_gradient(state, rung), options.max_leaps,
                   tuning_clock(state).progress());
    }

    /// A move between independent points has variance 2, and a short one the square of its time.
    void adapt_metric(const sampler_state& state, Index rung) {
        metric_adaptation& shape = shapes_[rung];
        if (!shape.is_learning(tuning_clock(state))) {
            return;
        }
        const path_plan& plan = plans_[rung];
        const double unit =
            std::min(plan.step_size * static_cast<double>(plan.leaps), std::numbers::sqrt2);
        const Index walkers = state.walkers_per_rung();
        paths_.feel_walls(state, rung);
        for (Index row = rung * walkers; row < (rung + 1) * walkers; ++row) {
            if (merit(rung, row) > min_acceptance &&
                paths_.secant(state, row, periods_, before_, after_)) {
                before_ /= unit;
                after_ /= unit;
                shape.window.add(before_, after_);
            }
        }
        shape.adapt(tuning_clock(state), state.walkers.points.middleRows(rung * walkers, walkers));
    }

    /// ChEES is the mean square of the change in |z|^2, z being the whitened, centred position.
    /// Longer paths take more gradients, so ChEES / time^cost is sought. With c = |z'|^2 - |z|^2,
    /// each path gives c (time z' . velocity' - cost c / 4) for its derivative by the log of time.
    /// This is their mean over their root mean square, weighted by acceptance.
    double time_gradient(const sampler_state& state, Index rung) {
        const Index first = rung * state.walkers_per_rung();
        const matrix& offsets = centred(state, rung);
        const path_plan& plan = plans_[rung];
        const double time = plan.step_size * static_cast<double>(plan.leaps);
        constexpr double cost = 0.7;
        double weight = 0;
        double sum = 0;
        double squares = 0;
        for (Index row = first; row < first + state.walkers_per_rung(); ++row) {
            if (merit(rung, row) > 0) {
                before_ = offsets.row(row - first);
                after_ = paths_.at.points.row(row).transpose() - centre_;
                take_nearest_image(periods_, after_);
                plans_[rung].metric.whiten(before_);
                plans_[rung].metric.whiten(after_);
                const double change = after_.squaredNorm() - before_.squaredNorm();
                const double slope =
                    change * (time * after_.dot(paths_.velocities.row(row)) - cost * change / 4);
                weight += merit(rung, row);
                sum += merit(rung, row) * slope;
                squares += merit(rung, row) * slope * slope;
            }
        }
        const double ratio = sum / std::sqrt(weight * squares);
        return std::isfinite(ratio) ? ratio : 0;
    }

    lockstep_paths paths_;
    path_settlement settlement_;
    std::vector<path_plan> plans_; // one for each rung
    std::vector<metric_adaptation> shapes_;
    std::span<const period> periods_;
    matrix offsets_;
    vector centre_;
    vector before_;
    vector after_;
};

} // namespace jeffreys::detail
