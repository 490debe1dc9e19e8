#pragma once

// The stacked denoising autoencoder (Vincent, Larochelle, Lajoie, Bengio and Manzagol 2010).

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/activation.hpp>
#include <jeffreys/model/dense_layer.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/training/training_stage.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace jeffreys {

struct autoencoder_options {
    std::vector<Index> sizes = {100, 100, 10}; ///< of the hidden layers, and last of the code
    activation hidden = {activation::kind::sigmoid};
    activation code = {activation::kind::sigmoid};
    activation output = {activation::kind::sigmoid}; ///< a sigmoid needs data in [0, 1]
    stage_options pretraining = {.epochs = 30, .corruption = 0.25, .rate = 1e-2}; ///< of each layer
    stage_options fine_tuning = {.epochs = 150};
    std::uint64_t seed = 1;
};

struct autoencoder {
    network<float> encoder;
    network<float> decoder;
    double training_error;   ///< squared error of reconstruction per example
    double validation_error; ///< the same; NaN without validation data
};

/// What an observer of training is told after each epoch.
struct epoch_report {
    Index stage;             ///< the layer in pretraining, from 0; sizes.size() in fine-tuning
    Index epoch;             ///< finished in this stage
    Index epochs;            ///< planned for this stage
    double validation_error; ///< squared error per example, of this stage's own inputs
    Index done;              ///< work so far, over all stages
    Index total;
};

namespace detail {

struct no_epoch_observer {
    void operator()(const epoch_report& /*report*/) const {}
};

/// `source` starts a message about the data.
inline void check_training(const matrix_view& data, const matrix_view& validation,
                           const autoencoder_options& options, const std::string& source = {}) {
    constexpr Index max_weights = Index{1} << 26;
    check_stage(options.pretraining);
    check_stage(options.fine_tuning);
    require(data.size() > 0, "there are no examples to train on");
    require(validation.rows() == 0 || validation.cols() == data.cols(),
            "the training examples have ", data.cols(), " values and the validation examples ",
            validation.cols(), "; they must agree");
    require(!options.sizes.empty(), "an autoencoder has no sizes; give at least that of the code");
    for (Index inputs = data.cols(), room = max_weights; const Index size : options.sizes) {
        require(size > 0 && size <= room / inputs, "a layer has ", size,
                " units; give 1 or more, and at most 2^26 weights in the encoder");
        room -= size * std::exchange(inputs, size);
    }
    for (const auto* examples : {&data, &validation}) {
        require(examples->cast<float>().allFinite(), source,
                "the data hold a NaN or an infinity; remove it");
        if (examples->size() > 0 && options.output.type == activation::kind::sigmoid) {
            require(examples->minCoeff() >= 0 && examples->maxCoeff() <= 1, source,
                    "the data run from ", examples->minCoeff(), " to ", examples->maxCoeff(),
                    ", but a sigmoid gives 0 to 1; rescale them, or choose a linear output");
        }
    }
}

/// A layer and its mirror image. Weights are uniform within sqrt(6 / (inputs + units)), and four
/// times that for a sigmoid (Glorot and Bengio 2010).
inline std::vector<dense_layer<float>> tied_pair(Index inputs, Index units, activation up,
                                                 activation down, random_stream random) {
    const double limit = (up.type == activation::kind::sigmoid ? 4 : 1) *
                         std::sqrt(6 / static_cast<double>(inputs + units));
    matrix_of<float> weight(units, inputs);
    for (float& value : weight.reshaped<Eigen::RowMajor>()) {
        value = static_cast<float>(limit * (2 * random.uniform() - 1));
    }
    return {{weight, vector_of<float>::Zero(units), up},
            {weight.transpose(), vector_of<float>::Zero(inputs), down}};
}

/// The cost of all epochs, counted in weights.
inline Index training_work(Index inputs, const autoencoder_options& options) {
    Index weights = 0;
    for (const Index size : options.sizes) {
        weights += 2 * size * std::exchange(inputs, size);
    }
    return weights * (options.pretraining.epochs + options.fine_tuning.epochs);
}

} // namespace detail

/// Trains each layer in turn, with tied weights, to undo the corruption of the layer below; then
/// unrolls and unties the stack and fine-tunes it. Examples are rows. `validation` may be empty,
/// and is only measured. A seed gives the same weights on every executor.
template <executor Executor = serial_executor,
          std::invocable<const epoch_report&> Observer = detail::no_epoch_observer>
autoencoder train_autoencoder(const matrix_view& data, const matrix_view& validation,
                              const autoencoder_options& options = {}, const Executor& runner = {},
                              Observer&& observer = {}) {
    using batch = matrix_of<float>;
    using layer_list = std::vector<dense_layer<float>>;
    detail::check_training(data, validation, options);
    const Index depth = std::ssize(options.sizes);
    const auto stream = [&](Index stage, Index epoch) { // epoch 0 draws the first weights
        return random_stream(options.seed, static_cast<std::uint64_t>((stage << 32) + epoch));
    };
    epoch_report report{0, 0, 0, 0, 0, detail::training_work(data.cols(), options)};
    const auto train = [&](layer_list layers, const batch& examples, const batch& held_out) {
        const bool pretraining = report.stage < depth;
        const stage_options& plan = pretraining ? options.pretraining : options.fine_tuning;
        detail::training_stage stage(std::move(layers), plan, pretraining);
        report.epochs = plan.epochs;
        for (report.epoch = 1; report.epoch <= plan.epochs; ++report.epoch) {
            stage.run_epoch(examples, report.epoch - 1, stream(report.stage, report.epoch), runner);
            report.validation_error =
                detail::reconstruction_error(stage.layers(), held_out, runner);
            for (const auto& layer : stage.layers()) {
                report.done += layer.weight.size();
            }
            observer(std::as_const(report));
        }
        ++report.stage;
        return stage.layers();
    };

    layer_list stack; // the encoder's layers so far, then their mirror images
    batch examples = data.cast<float>();
    batch held_out = validation.cast<float>();
    for (Index k = 0; const Index size : options.sizes) {
        const layer_list pair = train(
            detail::tied_pair(examples.cols(), size, k + 1 < depth ? options.hidden : options.code,
                              k > 0 ? options.hidden : options.output, stream(k, 0)),
            examples, held_out);
        stack.insert(stack.begin() + k++, pair.begin(), pair.end());
        examples = detail::apply_layers({pair[0]}, examples, runner);
        held_out = detail::apply_layers({pair[0]}, held_out, runner);
    }
    examples = data.cast<float>();
    held_out = validation.cast<float>();
    stack = train(std::move(stack), examples, held_out);
    return {network<float>(layer_list(stack.begin(), stack.begin() + depth)),
            network<float>(layer_list(stack.begin() + depth, stack.end())),
            detail::reconstruction_error(stack, examples, runner),
            detail::reconstruction_error(stack, held_out, runner)};
}

} // namespace jeffreys
