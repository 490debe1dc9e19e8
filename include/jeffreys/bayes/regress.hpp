#pragma once

#include <jeffreys/bayes/detail/regression_state.hpp>
#include <jeffreys/bayes/detail/standard_units.hpp>
#include <jeffreys/bayes/posterior_samples.hpp>
#include <jeffreys/bayes/regression.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/statistics/verdict.hpp>

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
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
    /// A fit that needs more, with predictions for `watched`, is refused before it starts. Unless
    /// given, the least of the machine's memory and the limits on this process.
    std::optional<double> max_bytes{};
    std::vector<std::string> column_names{}; ///< For messages: the inputs', then the targets'.
};

namespace detail {

/// Goes on from `state`, which is empty at first.
template <regression_model Model>
regression<Model> fit_regression(const matrix_view& inputs, const matrix_view& targets,
                                 const Model& model, const regression_options& options,
                                 const executor_view& runner, const progress_function& progress,
                                 regression_state& state);

} // namespace detail

/// Fits a finite or an infinite model to examples, one a row.
template <regression_model Model, executor Executor = serial_executor,
          progress_callback Progress = no_progress>
regression<Model> regress(const matrix_view& inputs, const matrix_view& targets, const Model& model,
                          const regression_options& options = {}, const Executor& runner = {},
                          Progress&& progress = {}) {
    detail::regression_state state;
    return detail::fit_regression(inputs, targets, model, options, runner, std::ref(progress),
                                  state);
}

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/bayes/detail/regress.ipp>
#endif
