#pragma once

#include <jeffreys/bayes/detail/regression_state.hpp>
#include <jeffreys/bayes/detail/standard_units.hpp>
#include <jeffreys/bayes/posterior_samples.hpp>
#include <jeffreys/bayes/regression.hpp>
#include <jeffreys/bayes/regression_options.hpp>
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

namespace jeffreys {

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
