#pragma once

#include <jeffreys/bayes/find_mode.hpp>
#include <jeffreys/bayes/posterior_samples.hpp>
#include <jeffreys/bayes/regression.hpp>
#include <jeffreys/bayes/standard_units.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/hamiltonian_move.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/statistics/diagnose.hpp>
#include <jeffreys/statistics/verdict.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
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
    hamiltonian_options move{.target_acceptance = 0.75, .max_leaps = 256, .dense_metric_up_to = 16};
};

namespace detail {

/// Up to 16 evenly spaced rows of each.
inline matrix judged_inputs(const matrix& examples, const matrix& watched) {
    const Index own = std::min<Index>(examples.rows(), 16);
    const Index extra = std::min<Index>(watched.rows(), 16);
    matrix rows(own + extra, examples.cols());
    for (Index i = 0; i < rows.rows(); ++i) {
        rows.row(i) = i < own ? examples.row(i * examples.rows() / own)
                              : watched.row((i - own) * watched.rows() / extra);
    }
    return rows;
}

/// An observer that turns walkers into samples, and judges what those predict. Weights are not
/// judged: hidden units swap places and signs, so walkers never agree on them.
template <class Sample, executor Executor>
class sample_collector {
public:
    sample_collector(std::shared_ptr<const typename Sample::posterior> density, matrix judged,
                     std::uint64_t seed, const Executor& runner)
        : density_(std::move(density)), judged_(std::move(judged)), seed_(seed), runner_(runner) {}

    void operator()(const sampler_state& state) {
        if (!state.kept()) {
            return;
        }
        const Index walkers = state.walkers.size();
        std::vector<std::vector<Sample>> fresh(static_cast<std::size_t>(walkers));
        const auto first = std::ssize(samples);
        values_.resize(samples.size() + fresh.size() * Sample::per_point);
        runner_.run(walkers, [&](Index walker, Index /*worker*/) {
            random_stream random(~seed_, static_cast<std::uint64_t>(first + walker));
            fresh[walker] = Sample::at(density_, state.walkers.points.row(walker), random);
            for (Index i = 0; i < Sample::per_point; ++i) {
                const auto [mean, variance] = fresh[walker][i].moments(judged_);
                values_[first + i * walkers + walker] =
                    mean +
                    variance.cwiseSqrt().cwiseProduct(random.normals(mean.rows(), mean.cols()));
            }
        });
        for (Index i = 0; i < Sample::per_point * walkers; ++i) {
            samples.push_back(std::move(fresh[i % walkers][i / walkers]));
        }
    }

    regression_record judge(const sampler_state& state,
                            const convergence_criteria& criteria) const {
        const Index targets = values_[0].cols();
        const Index walkers = state.walkers.size();
        matrix trace(std::ssize(values_), values_[0].size());
        matrix noise(trace.rows(), targets);
        for (Index row = 0; row < trace.rows(); ++row) {
            trace.row(row) = vector::Map(values_[row].data(), trace.cols());
            noise.row(row) = samples[row].scales.noise;
        }
        convergence_judge jury(criteria);
        for (Index j = 0; j < trace.cols(); ++j) {
            jury.add("a prediction", series_of(trace, j, walkers));
        }
        for (Index k = 0; k < targets; ++k) {
            jury.add("the noise", series_of(noise, k, walkers));
        }
        verdict found = jury.result();
        judge_divergences(found, state.divergences, state.sampling_steps() * walkers);
        return {std::move(found),  false,           state.sampling_steps(), state.evaluations,
                state.divergences, std::move(trace)};
    }

    std::vector<Sample> samples;

private:
    std::shared_ptr<const typename Sample::posterior> density_;
    matrix judged_;
    std::uint64_t seed_;
    const Executor& runner_;
    std::vector<matrix> values_; // a draw of the function at the judged inputs, per sample
};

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
    detail::sample_collector<sample, Executor> kept(
        density, detail::judged_inputs(examples, watched), options.seed, runner);
    auto walk = sampler(*density, hamiltonian_move(options.move), {.seed = options.seed}, runner);
    sampler_state state = walk.begin(start, {.warmup = options.warmup, .steps = options.steps});
    while (true) {
        walk.advance(state, kept, [&](const sampler_state& now) {
            progress(now.step, now.plan.warmup + now.plan.steps);
        });
        regression_record record = kept.judge(state, options.criteria);
        if (record.convergence.converged || state.plan.steps >= options.max_steps) {
            return {model, input_units, target_units, std::move(kept.samples), std::move(record)};
        }
        state.plan.steps = std::min(options.max_steps, (3 * state.plan.steps + 1) / 2);
    }
}

} // namespace jeffreys
