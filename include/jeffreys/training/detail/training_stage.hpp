#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/training/detail/backpropagation.hpp>
#include <jeffreys/training/detail/optimizer.hpp>
#include <jeffreys/training/detail/tied_pair.hpp>
#include <jeffreys/training/detail/unit_blocks.hpp>
#include <jeffreys/training/options.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// Trains layers to give back their examples. An epoch depends only on `progress` and on the stream
/// that it is given.
class training_stage {
public:
    using batch = matrix_of<float>;

    /// With a model, `layers` is a tied pair. Without, it is an encoder and then its decoder.
    training_stage(layer_list<> layers, const stage_options& options,
                   std::optional<layer_model> model, double dropout = 0)
        : progress{std::move(layers)}, options_(options), model_(model), dropout_(dropout) {}

    /// `inputs` are the examples as the first layer sees them. Epochs count from 0.
    void run_epoch(const batch& inputs, const batch& examples, Index epoch, random_stream random,
                   const executor_view& runner) {
        std::vector<Index> order(static_cast<std::size_t>(examples.rows()));
        std::iota(order.begin(), order.end(), 0);
        random.shuffle(order);
        const Index size = std::min(options_.batch_size, examples.rows());
        const Index batches = divide_up(examples.rows(), size);
        for (Index step = 0; step < batches; ++step) {
            clean_.resize(std::min(size, examples.rows() - step * size), examples.cols());
            noisy_.resizeLike(clean_);
            for (Index i = 0; i < clean_.rows(); ++i) {
                const Index row = order[static_cast<std::size_t>(step * size + i)];
                clean_.row(i) = examples.row(row);
                noisy_.row(i) = inputs.row(row);
            }
            zero_some(noisy_, options_.corruption, random);
            progress.step(gradient(random, runner), options_,
                          schedule(epoch * batches + step, batches), runner);
        }
        for (const auto& layer : progress.layers) {
            require(layer.weight.allFinite() && layer.bias.allFinite(),
                    "training diverged in epoch ", epoch + 1, "; lower the learning rate from ",
                    options_.rate);
        }
    }

    descent progress;

private:
    static void zero_some(batch& values, double chance, random_stream& random) {
        const auto threshold = static_cast<std::uint64_t>(chance * 0x1p64);
        for (Index i = 0; chance > 0 && i < values.size(); ++i) {
            values.data()[i] *= static_cast<float>(random() >= threshold);
        }
    }

    const layer_list<>& gradient(random_stream& random, const executor_view& runner) {
        const layer_list<>& layers = progress.layers;
        if (model_) {
            return model_ == layer_model::boltzmann
                       ? tied_.contrastive(layers, clean_, random, runner)
                       : tied_.denoising(layers, noisy_, clean_, runner);
        }
        passes_.masks.resize(layers.size());
        for (std::size_t k = 0; dropout_ > 0 && k + 1 < layers.size(); ++k) {
            if (2 * (k + 1) != layers.size()) { // the kept units make up for the others
                passes_.masks[k].setConstant(clean_.rows(), layers[k].bias.size(),
                                             static_cast<float>(1 / (1 - dropout_)));
                zero_some(passes_.masks[k], dropout_, random);
            }
        }
        passes_.forward(layers, noisy_, runner);
        return passes_.backward(layers, clean_, runner);
    }

    descent_step schedule(Index done, Index per_epoch) const {
        if (model_ == layer_model::boltzmann) {
            const bool linear = std::ranges::any_of(progress.layers, [](const auto& layer) {
                return layer.function.type == activation::kind::linear;
            });
            const bool gentle = options_.method == optimizer::sgd && done < 5 * per_epoch;
            return {done + 1, options_.rate / (linear ? 100 : 1), gentle ? 0.5 : 0.9};
        }
        const double share =
            static_cast<double>(done) / static_cast<double>(options_.epochs * per_epoch);
        return {done + 1, options_.rate * (1 + std::cos(std::numbers::pi * share)) / 2};
    }

    stage_options options_;
    std::optional<layer_model> model_;
    double dropout_;
    tied_passes<float> tied_;
    backpropagation<float> passes_;
    batch clean_;
    batch noisy_;
};

} // namespace jeffreys::detail
