#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/activation.hpp>
#include <jeffreys/model/dense_layer.hpp>
#include <jeffreys/model/flush_denormals.hpp>
#include <jeffreys/model/response.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <vector>

namespace jeffreys::detail {

/// Calls task(first, count) on blocks of a layer's units. The blocks depend on the layer's width
/// alone and no sum crosses one, so every executor gives the same bits.
template <executor Executor, std::invocable<Index, Index> Task>
void for_unit_blocks(const Executor& runner, Index units, const Task& task) {
    const Index blocks = 2 * divide_up(units, 256); // an even number, each of up to 128 units
    const Index width = 16 * divide_up(units, 16 * blocks);
    runner.run(divide_up(units, width), [&](Index block, Index /*worker*/) {
        const flush_denormals flushing; // saturated units and decaying moments make many
        task(block * width, std::min(width, units - block * width));
    });
}

/// The loss of a batch, one example a row, and its gradient by every weight and bias. The loss is
/// the mean over examples of the cross-entropy if the last activation is a sigmoid, and otherwise
/// of half the squared error.
template <std::floating_point Scalar>
class backpropagation {
public:
    using batch = matrix_of<Scalar>;
    using layer_list = std::vector<dense_layer<Scalar>>;

    /// Returns the outputs, and keeps what `backward` needs.
    template <executor Executor>
    const batch& forward(const layer_list& layers, const batch& inputs, const Executor& runner) {
        sums_.resize(layers.size());
        values_.resize(layers.size() + 1);
        values_[0] = inputs;
        for (std::size_t k = 0; k < layers.size(); ++k) {
            const auto& layer = layers[k];
            sums_[k].resize(inputs.rows(), layer.bias.size());
            values_[k + 1].resizeLike(sums_[k]);
            for_unit_blocks(runner, layer.bias.size(), [&](Index first, Index count) {
                auto sums = sums_[k].middleCols(first, count);
                sums.noalias() = values_[k] * layer.weight.middleRows(first, count).transpose();
                sums.rowwise() += layer.bias.segment(first, count).transpose();
                values_[k + 1].middleCols(first, count) = activate(layer.function, sums);
            });
        }
        return values_.back();
    }

    /// The gradient at the last forward pass, in the shape of the layers.
    template <executor Executor>
    layer_list& backward(const layer_list& layers, const batch& targets, const Executor& runner) {
        gradient_.resize(layers.size());
        errors_.resize(layers.size());
        // For a sigmoid under cross-entropy, the two derivatives multiply to output - target.
        errors_.back() = (values_.back() - targets) / static_cast<Scalar>(targets.rows());
        for (std::size_t k = layers.size(); k-- > 0;) {
            const auto& layer = layers[k];
            const bool last = k + 1 == layers.size();
            errors_[k].resizeLike(sums_[k]);
            gradient_[k].weight.resizeLike(layer.weight);
            gradient_[k].bias.resizeLike(layer.bias);
            for_unit_blocks(runner, layer.bias.size(), [&](Index first, Index count) {
                auto errors = errors_[k].middleCols(first, count);
                if (!last) {
                    errors.noalias() =
                        errors_[k + 1] * layers[k + 1].weight.middleCols(first, count);
                }
                if (!last || layer.function.type != activation::kind::sigmoid) {
                    errors.array() *=
                        first_derivative(layer.function, sums_[k].middleCols(first, count)).array();
                }
                gradient_[k].weight.middleRows(first, count).noalias() =
                    errors.transpose() * values_[k];
                gradient_[k].bias.segment(first, count) = errors.colwise().sum();
            });
        }
        return gradient_;
    }

private:
    std::vector<batch> values_; // the inputs, then each layer's outputs
    std::vector<batch> sums_;   // before the activation
    std::vector<batch> errors_; // the loss's derivative by the sums
    layer_list gradient_;
};

/// For an encoding and a decoding layer that share one weight, W and W': the gradient by W.
template <std::floating_point Scalar>
void tie_gradient(std::vector<dense_layer<Scalar>>& gradient) {
    gradient[0].weight += gradient[1].weight.transpose();
}

} // namespace jeffreys::detail
