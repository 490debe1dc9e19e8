#pragma once

#include <jeffreys/bayes/detail/regression_memory.hpp>
#include <jeffreys/bayes/detail/regression_state.hpp>
#include <jeffreys/bayes/detail/residual_pattern.hpp>
#include <jeffreys/bayes/detail/sample_collector.hpp>
#include <jeffreys/bayes/detail/sharper_starts.hpp>
#include <jeffreys/bayes/detail/shorter_scales.hpp>
#include <jeffreys/bayes/regression_options.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/sampler.hpp>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// The least noise for a fit that cannot settle with the model's own; 0 if that is not to change.
template <regression_model Model>
double raised_least_noise(const Model& model) {
    const hyperpriors& priors = model.priors;
    return priors.least_noise || priors.noise.log_sd == 0
               ? 0
               : std::max(10 * least_noise(model), 1e-3 * priors.noise.median);
}

/// Samples until the verdict is good or the steps run out. More steps cure neither a warm-up that
/// took the function for noise, nor divergent paths, nor a noise that has fallen to nothing. Each
/// of those ends the attempt, and sets up another: from shorter length scales, with a more careful
/// move, or with a higher least noise.
template <std::move_constructible Sample>
struct sampled_fit {
    using posterior = typename Sample::posterior;

    /// Returns nothing if it has set up another attempt, for which `density` must be made anew.
    std::optional<regression_record> run() {
        if (state.start.size() == 0) {
            random_stream random(options.seed, ~std::uint64_t{0});
            state.start.resize(options.walkers, density->dimension());
            for (auto row : state.start.rowwise()) {
                row = density->start(random);
            }
        }
        const bool whole =
            state.start.rows() == options.walkers && state.start.cols() == density->dimension() &&
            std::ssize(state.kept) == state.walk.sampling_steps() * collector.step_size();
        require(whole, "the stored state is not of this regression");
        return attempt();
    }

    const std::shared_ptr<const posterior>& density;
    const matrix& inputs;
    const matrix& targets;
    const sample_collector<Sample>& collector;
    const regression_options& options;
    Index affordable_steps;
    const executor_view& runner;
    regression_state& state;
    const progress_function& progress;

private:
    std::optional<regression_record> attempt() {
        auto walk =
            sampler(*density, hamiltonian_move(move()),
                    {.seed = seed(), .gather_walkers = false, .check_gradient = false}, runner);
        if (state.walk.rungs() == 0) {
            state.walk =
                walk.begin(state.start, {.warmup = options.warmup, .steps = options.steps});
            state.walk.evaluations += state.earlier_evaluations;
        }
        const auto keep = [&](const sampler_state& now) {
            if (now.kept()) {
                collector.add(state.kept, now.walkers.points, seed(), runner);
            }
            state.walk = now;
            progress(state.earlier_steps + now.step,
                     state.earlier_steps + now.plan.warmup + now.plan.steps);
            return now.step == now.plan.warmup;
        };
        for (;;) {
            sampler_state now = state.walk; // a step that is cut short spoils only this copy
            if (now.step == options.warmup && now.step > 0 && state.sharpenings < 2 &&
                sharpen(now)) {
                ++state.sharpenings;
                return start_again(now);
            }
            if (walk.advance(now, keep) == stop_reason::observer) {
                continue;
            }
            regression_record record = collector.judge(state.kept, now, options);
            if (record.convergence.converged || now.plan.steps >= options.max_steps) {
                return record;
            }
            if (state.slowings < 2 &&
                100 * now.divergences > now.sampling_steps() * options.walkers) {
                ++state.slowings;
                return start_again(now);
            }
            if (!state.noise_raised && 4 * now.plan.steps >= options.max_steps &&
                noise_has_vanished(now)) {
                state.noise_raised = true;
                start_again(now);
                if (state.sharpenings == 0) { // walkers are slow to leave the funnel's neck
                    state.start = {};
                }
                return std::nullopt;
            }
            const Index steps = std::min(options.max_steps, (3 * now.plan.steps + 1) / 2);
            if (steps > affordable_steps) {
                record.convergence.reasons.push_back(
                    text("there is no memory for ", steps, " steps; give more, or fewer walkers"));
                return record;
            }
            state.walk.plan.steps = steps;
        }
    }

    /// Moves each walker whose fit is in doubt to a sharper point, if one fits much better.
    bool sharpen(sampler_state& now) const {
        std::vector<std::optional<vector>> better(static_cast<std::size_t>(options.walkers));
        std::vector<Index> evaluations(better.size());
        runner.run(options.walkers, [&](Index walker, Index /*worker*/) {
            random_stream random(~seed(), ~static_cast<std::uint64_t>(walker));
            const vector point = now.walkers.points.row(walker);
            const matrix residuals =
                Sample::at(density, point, random)[0].residuals(inputs, targets);
            if (const auto left = find_doubt(inputs, targets, residuals)) {
                posterior own = *density;
                better[walker] =
                    sharper_start(own, point, inputs, targets, *left, random, evaluations[walker]);
            }
        });
        bool moved = false;
        for (Index walker = 0; walker < options.walkers; ++walker) {
            now.evaluations += evaluations[walker];
            if (const auto& point = better[walker]) {
                now.walkers.points.row(walker) = *point;
                moved = true;
            }
        }
        return moved;
    }

    bool noise_has_vanished(const sampler_state& now) const {
        vector largest = vector::Zero(targets.cols());
        for (const auto point : now.walkers.points.rowwise()) {
            largest = largest.cwiseMax(density->scales(point.transpose()).noise);
        }
        return largest.minCoeff() < raised_least_noise(density->model()) / 4;
    }

    std::nullopt_t start_again(const sampler_state& from) {
        state.start = from.walkers.points;
        state.earlier_steps += from.step;
        state.earlier_evaluations = from.evaluations;
        state.walk = {};
        state.kept.clear();
        return std::nullopt;
    }

    std::uint64_t seed() const {
        std::uint64_t latest = options.seed;
        for (Index i = 0; i < state.sharpenings + state.slowings + (state.noise_raised ? 1 : 0);
             ++i) {
            latest = random_stream(latest)();
        }
        return latest;
    }

    hamiltonian_options move() const {
        double acceptance = options.target_acceptance;
        for (Index i = 0; i < state.slowings; ++i) {
            acceptance = 1 - (1 - acceptance) / 2.5;
        }
        return {.target_acceptance = acceptance,
                .max_leaps = options.max_leaps.value_or(Sample::default_leaps),
                .dense_metric_up_to = 16};
    }
};

} // namespace jeffreys::detail
