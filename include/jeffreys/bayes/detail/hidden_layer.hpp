#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/kernel/detail/response.hpp>

namespace jeffreys::detail {

/// A layer's units at every example of a fixed set, and the gradient back to its weights.
/// Weights are units by inputs, with the biases as a last column.
class hidden_layer {
public:
    hidden_layer(const matrix_view& examples, const activation& function)
        : function_(function), examples_(examples.rows()),
          inputs_(matrix::Ones(examples.cols() + 1,
                               divide_up(examples_, lanes<double>) * lanes<double>)) {
        inputs_.topLeftCorner(examples.cols(), examples_) = examples.transpose();
    }

    void respond_to(const matrix& weights) {
        values_.setZero(weights.rows(), inputs_.cols());
        slopes_.resize(weights.rows(), inputs_.cols());
        for (Index unit = 0; unit < weights.rows(); ++unit) {
            interruption_point();
            for (Index input = 0; input < inputs_.rows(); ++input) {
                values_.row(unit) += weights(unit, input) * inputs_.row(input);
            }
        }
        if (function_.type == activation::kind::tanh) { // a constant leaves no branch in the loop
            activate_all({activation::kind::tanh});
        } else {
            activate_all(function_);
        }
    }

    /// Units by examples.
    matrix_view values() const { return values_.leftCols(examples_); }

    /// Turns a derivative by the values, which it overwrites, into that by the weights.
    matrix pullback(matrix& by_values) const {
        by_values.array() *= slopes_.leftCols(examples_).array();
        return by_values.lazyProduct(inputs_.leftCols(examples_).transpose());
    }

private:
    [[gnu::always_inline]] void activate_all(const activation function) {
        double* const values = values_.data();
        double* const slopes = slopes_.data();
        const Index size = values_.size();
        for (Index i = 0; i < size; i += lanes<double>) {
            const response<double> found = respond<double>(function, load(values + i));
            store(values + i, found.value);
            store(slopes + i, found.slope);
        }
    }

    activation function_;
    Index examples_;
    matrix inputs_; // inputs by examples, padded to whole packs like the next two
    matrix values_;
    matrix slopes_;
};

} // namespace jeffreys::detail
