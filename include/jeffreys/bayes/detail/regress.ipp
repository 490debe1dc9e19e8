#pragma once

#include <jeffreys/bayes/detail/optimised_fit.hpp>
#include <jeffreys/bayes/detail/regression_memory.hpp>
#include <jeffreys/bayes/detail/regression_notes.hpp>
#include <jeffreys/bayes/detail/sampled_fit.hpp>
#include <jeffreys/bayes/regress.hpp>

#include <memory>
#include <utility>
#include <vector>

namespace jeffreys::detail {

template <regression_model Model>
regression<Model> fit_regression(const matrix_view& inputs, const matrix_view& targets,
                                 const Model& model, const regression_options& options,
                                 const executor_view& runner, const progress_function& progress,
                                 regression_state& state) {
    using sample = posterior_sample<Model>;
    check_regression_data(inputs, targets);
    check_criteria(options.criteria);
    require(options.walkers >= 2 && options.walkers <= 4096 && options.steps >= 1,
            "a regression has ", options.walkers, " walkers and ", options.steps,
            " steps; give 2 to 4096 walkers and at least one step");
    const Index affordable_steps = check_memory(inputs, targets, model, options, runner.workers());
    const standard_units input_units(inputs, options.standardise);
    const standard_units target_units(targets, options.standardise);
    const matrix examples = input_units.standardised(inputs);
    const matrix values = target_units.standardised(targets);
    const matrix watched =
        options.watched.rows() > 0 ? input_units.standardised(options.watched) : matrix();
    const auto posterior_now = [&] {
        Model used = model;
        if (state.noise_raised) {
            used.priors.least_noise = raised_least_noise(model);
        }
        return std::make_shared<const typename sample::posterior>(examples, values, used);
    };
    auto density = posterior_now();

    const auto finished = [&](std::vector<sample> samples, regression_record record,
                              const matrix& residuals) {
        const column_namer name{options.column_names, input_units, target_units};
        judge_residuals<Model>(record.convergence, find_pattern(examples, values, residuals), name);
        record.notes = notes_on_columns(examples, watched, name);
        note_least_noise(record.notes, samples.back().scales.noise, least_noise(density->model()),
                         name);
        return regression<Model>(model, input_units, target_units, std::move(samples),
                                 std::move(record));
    };

    if constexpr (std::same_as<Model, infinite_model>) {
        if (inputs.rows() > model.optimise_above) {
            random_stream random(options.seed, ~std::uint64_t{0});
            optimise_scales<sample>(density, examples, values, random, state, progress);
            regression_record record{.optimised = true};
            record.convergence.criteria = options.criteria;
            record.convergence.converged = state.best.converged;
            if (!state.best.converged) {
                record.convergence.reasons = {"the search for the best scales did not settle"};
            }
            return finished(sample::at(density, state.best.point, random), record, state.residuals);
        }
    }

    for (;; density = posterior_now()) {
        const sample_collector<sample> collector(density, judged_inputs(examples, watched),
                                                 values.cols(), options.walkers);
        sampled_fit<sample> attempt{density,          examples, values, collector, options,
                                    affordable_steps, runner,   state,  progress};
        if (auto record = attempt.run()) {
            std::vector<sample> samples = collector.samples(state.kept);
            const matrix residuals = samples.back().residuals(examples, values);
            return finished(std::move(samples), std::move(*record), residuals);
        }
    }
}

} // namespace jeffreys::detail
