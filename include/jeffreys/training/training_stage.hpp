#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/dense_layer.hpp>
#include <jeffreys/training/backpropagation.hpp>
#include <jeffreys/training/optimizer.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

namespace jeffreys {

/// How one stage of training runs.
struct stage_options {
    Index epochs = 0;
    double corruption = 0; ///< the chance that an input is set to zero
    optimizer method = optimizer::adam;
    double rate = 3e-3; ///< at the start; it falls to zero along a half cosine
    Index batch_size = 64;
};

namespace detail {

inline void check_stage(const stage_options& options) {
    require(options.epochs >= 0 && options.epochs <= 1'000'000, "the number of epochs is ",
            options.epochs, "; give 0 to 1000000");
    require(options.corruption >= 0 && options.corruption < 1, "the corruption is ",
            options.corruption, "; give a share from 0 to below 1");
    require(options.rate > 0 && std::isfinite(options.rate), "the learning rate is ", options.rate,
            "; give a positive number");
    require(options.batch_size > 0, "the batch size is ", options.batch_size, "; give 1 or more");
}

/// Trains layers to give back their input from a corrupted copy. An epoch depends only on the
/// layers, the optimizer's moments and the stream that it is given.
class training_stage {
public:
    using batch = matrix_of<float>;
    using layer_list = std::vector<dense_layer<float>>;

    /// With `tied` there are two layers, and the second's weight is the first's, transposed.
    training_stage(layer_list layers, const stage_options& options, bool tied)
        : layers_(std::move(layers)), options_(options), tied_(tied),
          descent_(options.method, layers_) {}

    const layer_list& layers() const { return layers_; }

    template <executor Executor>
    void run_epoch(const batch& examples, Index epoch, random_stream random,
                   const Executor& runner) {
        std::vector<Index> order(static_cast<std::size_t>(examples.rows()));
        std::iota(order.begin(), order.end(), 0);
        random.shuffle(order);
        const Index size = std::min(options_.batch_size, examples.rows());
        for (Index first = 0; first < examples.rows(); first += size) {
            clean_.resize(std::min(size, examples.rows() - first), examples.cols());
            for (Index i = 0; i < clean_.rows(); ++i) {
                clean_.row(i) = examples.row(order[static_cast<std::size_t>(first + i)]);
            }
            passes_.forward(layers_, corrupt(random), runner);
            auto& gradient = passes_.backward(layers_, clean_, runner);
            if (tied_) {
                tie_gradient(gradient);
            }
            const double share = static_cast<double>(epoch * examples.rows() + first) /
                                 static_cast<double>(options_.epochs * examples.rows());
            descent_.step(layers_, gradient,
                          options_.rate * (1 + std::cos(std::numbers::pi * share)) / 2, runner);
            if (tied_) {
                layers_[1].weight = layers_[0].weight.transpose();
            }
        }
        for (const auto& layer : layers_) {
            require(layer.weight.allFinite() && layer.bias.allFinite(),
                    "training diverged in epoch ", epoch + 1, "; lower the learning rate from ",
                    options_.rate);
        }
    }

private:
    const batch& corrupt(random_stream& random) {
        if (options_.corruption == 0) {
            return clean_;
        }
        const auto threshold = static_cast<std::uint64_t>(options_.corruption * 0x1p64);
        noisy_ = clean_;
        for (float& value : noisy_.reshaped<Eigen::RowMajor>()) {
            value *= static_cast<float>(random() >= threshold);
        }
        return noisy_;
    }

    layer_list layers_;
    stage_options options_;
    bool tied_;
    descent descent_;
    backpropagation<float> passes_;
    batch clean_;
    batch noisy_;
};

/// The outputs for any number of examples, a few hundred at a time.
template <executor Executor>
matrix_of<float> apply_layers(const std::vector<dense_layer<float>>& layers,
                              const matrix_of<float>& examples, const Executor& runner) {
    constexpr Index block = 256;
    backpropagation<float> passes;
    matrix_of<float> outputs(examples.rows(), layers.back().bias.size());
    for (Index first = 0; first < examples.rows(); first += block) {
        const Index count = std::min(block, examples.rows() - first);
        outputs.middleRows(first, count) =
            passes.forward(layers, examples.middleRows(first, count), runner);
    }
    return outputs;
}

/// The squared error of reconstruction per example; NaN if there are none.
template <executor Executor>
double reconstruction_error(const std::vector<dense_layer<float>>& layers,
                            const matrix_of<float>& examples, const Executor& runner) {
    if (examples.rows() == 0) {
        return not_a_number;
    }
    const matrix_of<float> outputs = apply_layers(layers, examples, runner);
    return (outputs - examples).cast<double>().squaredNorm() / static_cast<double>(examples.rows());
}

} // namespace detail
} // namespace jeffreys
