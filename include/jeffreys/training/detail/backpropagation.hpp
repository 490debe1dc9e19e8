#pragma once

#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/kernel/detail/response.hpp>
#include <jeffreys/training/detail/unit_blocks.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <vector>

namespace jeffreys::detail {

/// The loss of a batch, one example a row, and its gradient by every weight and bias. The loss is
/// the mean over examples of the cross-entropy if the last activation is a sigmoid, and otherwise
/// of half the squared error.
template <std::floating_point Scalar>
class backpropagation {
public:
    using batch = matrix_of<Scalar>;

    /// For dropout: factors on the outputs of each layer but the last. An empty one stands for 1.
    std::vector<batch> masks;

    /// Returns the outputs, and keeps what `backward` needs.
    const batch& forward(const layer_list<Scalar>& layers, const batch& inputs,
                         const executor_view& runner) {
        masks.resize(layers.size());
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
                apply_mask(k, values_[k + 1], first, count);
            });
        }
        return values_.back();
    }

    /// The gradient at the last forward pass, in the shape of the layers.
    const layer_list<Scalar>& backward(const layer_list<Scalar>& layers, const batch& targets,
                                       const executor_view& runner) {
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
                    apply_mask(k, errors_[k], first, count);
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
    void apply_mask(std::size_t layer, batch& values, Index first, Index count) const {
        if (masks[layer].size() > 0) {
            values.middleCols(first, count).array() *=
                masks[layer].middleCols(first, count).array();
        }
    }

    std::vector<batch> values_; // the inputs, then each layer's outputs
    std::vector<batch> sums_;   // before the activation
    std::vector<batch> errors_; // the loss's derivative by the sums
    layer_list<Scalar> gradient_;
};

/// The outputs for any number of examples, a few hundred at a time.
inline matrix_of<float> apply_layers(const layer_list<>& layers, const matrix_of<float>& examples,
                                     const executor_view& runner) {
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
inline double reconstruction_error(const layer_list<>& layers, const matrix_of<float>& examples,
                                   const executor_view& runner) {
    if (examples.rows() == 0) {
        return not_a_number;
    }
    const matrix_of<float> outputs = apply_layers(layers, examples, runner);
    return (outputs - examples).cast<double>().squaredNorm() / static_cast<double>(examples.rows());
}

} // namespace jeffreys::detail
