#pragma once

#include <jeffreys/bayes/detail/find_mode.hpp>
#include <jeffreys/bayes/detail/sample_collector.hpp>
#include <jeffreys/bayes/regress.hpp>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// Samples until the verdict is good or the steps run out. More steps cannot cure divergent paths,
/// so those make it start again, up to twice, from where it is and with a more careful move.
template <std::move_constructible Sample>
std::pair<std::vector<Sample>, regression_record>
sample_until_converged(const std::shared_ptr<const typename Sample::posterior>& density,
                       matrix start, const matrix& judged, regression_options options,
                       hamiltonian_options move, const executor_view& runner,
                       const progress_function& progress) {
    Index earlier_steps = 0;
    Index earlier_evaluations = 0;
    const auto report = [&](const sampler_state& now) {
        progress(earlier_steps + now.step, earlier_steps + now.plan.warmup + now.plan.steps);
    };
    for (int attempt = 0;; ++attempt) {
        sample_collector<Sample> kept(density, judged, options.seed, runner);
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

template <regression_model Model>
regression<Model> fit_regression(const matrix_view& inputs, const matrix_view& targets,
                                 const Model& model, const regression_options& options,
                                 const executor_view& runner, const progress_function& progress) {
    using sample = posterior_sample<Model>;
    check_regression_data(inputs, targets);
    require(options.walkers >= 2 && options.walkers <= 4096 && options.steps >= 1,
            "a regression has ", options.walkers, " walkers and ", options.steps,
            " steps; give 2 to 4096 walkers and at least one step");
    const standard_units input_units(inputs, options.standardise);
    const standard_units target_units(targets, options.standardise);
    const matrix examples = input_units.standardised(inputs);
    const auto density = std::make_shared<const typename sample::posterior>(
        examples, target_units.standardised(targets), model);
    random_stream random(options.seed, ~std::uint64_t{0});

    if constexpr (std::same_as<Model, infinite_model>) {
        if (inputs.rows() > model.optimise_above) {
            const auto [point, converged] = find_mode(*density, density->start(random), progress);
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
    auto [samples, record] =
        sample_until_converged<sample>(density, std::move(start), judged_inputs(examples, watched),
                                       options, move, runner, progress);
    return {model, input_units, target_units, std::move(samples), std::move(record)};
}

} // namespace jeffreys::detail
