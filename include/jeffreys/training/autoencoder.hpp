#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/training/options.hpp>
#include <jeffreys/training/training_state.hpp>

#include <concepts>
#include <functional>

namespace jeffreys {

struct autoencoder {
    network<float> encoder;
    network<float> decoder;
    double training_error;   ///< squared error of reconstruction per example
    double validation_error; ///< the same; NaN without validation data
};

/// What an observer of training is told after each epoch.
struct epoch_report {
    Index stage = 0;             ///< the layer in pretraining, from 0; sizes.size() in fine-tuning
    Index epoch = 0;             ///< finished in this stage
    Index epochs = 0;            ///< planned for this stage
    double validation_error = 0; ///< squared error per example, of this stage's own inputs
    Index done = 0;              ///< work so far, over all stages
    Index total = 0;
    /// Copies what a resume needs. Call it only while the observer runs.
    std::function<training_state()> state{};
};

namespace detail {

struct no_epoch_observer {
    void operator()(const epoch_report& /*report*/) const {}
};

autoencoder train_stack(const matrix_view& data, const matrix_view& validation,
                        const autoencoder_options& options, const executor_view& runner,
                        const std::function<void(const epoch_report&)>& observer,
                        const training_state& from);

} // namespace detail

/// Pretrains each layer in turn, with tied weights, on the outputs of the layer below; then unrolls
/// and unties the stack and fine-tunes it. Examples are rows. `validation` may be empty, and is
/// only measured. A seed gives the same weights on every executor, and after a resume `from` any
/// epoch.
template <executor Executor = serial_executor,
          std::invocable<const epoch_report&> Observer = detail::no_epoch_observer>
autoencoder train_autoencoder(const matrix_view& data, const matrix_view& validation,
                              const autoencoder_options& options = {}, const Executor& runner = {},
                              Observer&& observer = {}, const training_state& from = {}) {
    return detail::train_stack(data, validation, options, runner, std::ref(observer), from);
}

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/training/detail/autoencoder.ipp>
#endif
