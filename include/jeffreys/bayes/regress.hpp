#pragma once

#include <jeffreys/bayes/find_mode.hpp>
#include <jeffreys/bayes/posterior_samples.hpp>
#include <jeffreys/bayes/regression.hpp>
#include <jeffreys/bayes/sample_collector.hpp>
#include <jeffreys/bayes/standard_units.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/hamiltonian_move.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/statistics/verdict.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace jeffreys {

struct regression_options {
    Index walkers = 4;
    Index warmup = 150;
    Index steps = 100;      ///< After warm-up. Half as many again follow until the verdict is good,
    Index max_steps = 1200; ///< up to this many, or `steps` if that is more.
    std::uint64_t seed = 0;
    bool standardise = true; ///< The priors then apply to columns of mean 0 and sd 1.
    matrix watched{};        ///< Inputs at which to judge predictions, beside the examples' own.
    convergence_criteria criteria{};
    double target_acceptance = 0.75;
    std::optional<Index> max_leaps{}; ///< Unless given, 256 for a finite model and 16 otherwise.
};

namespace detail {

/// Samples until the verdict is good or the steps run out. More steps cannot cure divergent paths,
/// so those make it start again, up to twice, from where it is and with a more careful move.
template <class Sample, executor Executor, progress_callback Progress>
std::pair<std::vector<Sample>, regression_record>
sample_until_converged(const std::shared_ptr<const typename Sample::posterior>& density,
                       matrix start, const matrix& judged, regression_options options,
                       hamiltonian_options move, const Executor& runner, Progress& progress) {
    Index earlier_steps = 0;
    Index earlier_evaluations = 0;
    const auto report = [&](const sampler_state& now) {
        progress(earlier_steps + now.step, earlier_steps + now.plan.warmup + now.plan.steps);
    };
    for (int attempt = 0;; ++attempt) {
        sample_collector<Sample, Executor> kept(density, judged, options.seed, runner);
        auto walk = sampler(*density, hamiltonian_move(move), {.seed = options.seed}, runner);
        sampler_state state = walk.begin(start, {.warmup = options.warmup, .steps = options.steps});
        state.evaluations += earlier_evaluations;
        do {
            walk.advance(state, kept, report);
            regression_record record = kept.judge(state, options.criteria);
            if (record.convergence.converged || state.plan.steps >= options.max_steps) {
                return {std::move(kept.samples), std::move(record)};
            }
            state.plan.steps = std::min(options.max_steps, (3 * state.plan.steps + 1) / 2);
        } while (attempt == 2 || 100 * state.divergences <= state.sampling_steps() * start.rows());
        start = state.walkers.points;
        earlier_steps += state.step;
        earlier_evaluations = state.evaluations;
        options.seed = random_stream(options.seed)();
        move.target_acceptance = 1 - (1 - move.target_acceptance) / 2.5;
    }
}

} // namespace detail

/// Fits a finite or an infinite model to examples, one a row.
template <regression_model Model, executor Executor = serial_executor,
          progress_callback Progress = no_progress>
regression<Model> regress(const matrix_view& inputs, const matrix_view& targets, const Model& model,
                          const regression_options& options = {}, const Executor& runner = {},
                          Progress&& progress = {}) {
    using sample = detail::posterior_sample<Model>;
    detail::check_regression_data(inputs, targets);
    detail::require(options.walkers >= 2 && options.walkers <= 4096 && options.steps >= 1,
                    "a regression has ", options.walkers, " walkers and ", options.steps,
                    " steps; give 2 to 4096 walkers and at least one step");
    const detail::standard_units input_units(inputs, options.standardise);
    const detail::standard_units target_units(targets, options.standardise);
    const matrix examples = input_units.standardised(inputs);
    const auto density = std::make_shared<const typename sample::posterior>(
        examples, target_units.standardised(targets), model);
    random_stream random(options.seed, ~std::uint64_t{0});

    if constexpr (std::same_as<Model, infinite_model>) {
        if (inputs.rows() > model.optimise_above) {
            const auto [point, converged] =
                detail::find_mode(*density, density->start(random), progress);
            regression_record record{.optimised = true};
            record.convergence.converged = converged;
            if (!converged) {
                record.convergence.reasons = {"the search for the best scales did not settle"};
            }
            return {model, input_units, target_units, sample::at(density, point, random), record};
        }
    }

    matrix start(options.walkers, density->dimension());
    for (Index walker = 0; walker < start.rows(); ++walker) {
        start.row(walker) = density->start(random);
    }
    const matrix watched =
        options.watched.rows() > 0 ? input_units.standardised(options.watched) : matrix();
    // The few scales of an infinite model need no long paths, even from a far start.
    const hamiltonian_options move{
        .target_acceptance = options.target_acceptance,
        .max_leaps = options.max_leaps.value_or(std::same_as<Model, infinite_model> ? 16 : 256),
        .dense_metric_up_to = 16};
    auto [samples, record] = detail::sample_until_converged<sample>(
        density, std::move(start), detail::judged_inputs(examples, watched), options, move, runner,
        progress);
    return {model, input_units, target_units, std::move(samples), std::move(record)};
}

} // namespace jeffreys
