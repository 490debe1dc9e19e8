#pragma once

// Pretraining works on a tied pair: a layer W, and its mirror image, whose weight is W' and so is
// stored with no columns.

#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/kernel/detail/response.hpp>
#include <jeffreys/training/detail/unit_blocks.hpp>
#include <jeffreys/training/options.hpp>

#include <cmath>
#include <concepts>

namespace jeffreys::detail {

/// An autoencoder's weights start uniform within sqrt(6 / (inputs + units)), and four times that
/// for a sigmoid (Glorot and Bengio 2010). A Boltzmann machine's are normal, with deviation 0.1.
inline layer_list<> draw_tied_pair(layer_model model, Index inputs, Index units, activation up,
                                   activation down, random_stream random) {
    const double limit = (up.type == activation::kind::sigmoid ? 4 : 1) *
                         std::sqrt(6 / static_cast<double>(inputs + units));
    matrix_of<float> weight(units, inputs);
    for (float& value : weight.reshaped<Eigen::RowMajor>()) {
        value = static_cast<float>(model == layer_model::boltzmann
                                       ? 0.1 * random.normal()
                                       : limit * (2 * random.uniform() - 1));
    }
    return {{weight, vector_of<float>::Zero(units), up},
            {matrix_of<float>(inputs, 0), vector_of<float>::Zero(inputs), down}};
}

template <std::floating_point Scalar>
layer_list<Scalar> untied(layer_list<Scalar> pair) {
    pair[1].weight = pair[0].weight.transpose();
    return pair;
}

/// The gradients of a tied pair on a batch, one example a row.
template <std::floating_point Scalar>
class tied_passes {
public:
    using batch = matrix_of<Scalar>;

    /// Of the loss in restoring `clean` from `noisy`, which is that of `backpropagation`.
    const layer_list<Scalar>& denoising(const layer_list<Scalar>& pair, const batch& noisy,
                                        const batch& clean, const executor_view& runner) {
        go_up(pair, noisy, hidden_, runner);
        go_down(pair, hidden_, runner);
        visible_ -= clean; // the loss's derivative by the visible sums, for a sigmoid
        if (pair[1].function.type != activation::kind::sigmoid) {
            visible_.array() *= first_derivative(pair[1].function, visible_sums_).array();
        }
        second_.resizeLike(hidden_); // its derivative by the hidden sums
        for_unit_blocks(runner, hidden_.cols(), [&](Index first, Index count) {
            auto errors = second_.middleCols(first, count);
            errors.noalias() = visible_ * pair[0].weight.middleRows(first, count).transpose();
            errors.array() *=
                first_derivative(pair[0].function, hidden_sums_.middleCols(first, count)).array();
        });
        mean_products(second_, noisy, hidden_, visible_, runner);
        gradient_[0].bias = second_.colwise().mean();
        gradient_[1].bias = visible_.colwise().mean();
        return gradient_;
    }

    /// One-step contrastive divergence (Hinton 2002), which stands in for the gradient of minus the
    /// log likelihood. Sigmoid units are binary, and linear ones have normal noise of variance 1.
    /// Only the first hidden states are drawn; means stand for the rest.
    const layer_list<Scalar>& contrastive(const layer_list<Scalar>& pair, const batch& data,
                                          random_stream& random, const executor_view& runner) {
        go_up(pair, data, hidden_, runner);
        second_ = hidden_;
        const bool binary = pair[0].function.type == activation::kind::sigmoid;
        for (Scalar& state : second_.template reshaped<Eigen::RowMajor>()) {
            state = binary ? static_cast<Scalar>(random.uniform() < state)
                           : state + static_cast<Scalar>(random.normal());
        }
        go_down(pair, second_, runner);
        go_up(pair, visible_, second_, runner);
        hidden_ = -hidden_;
        mean_products(second_, visible_, hidden_, data, runner);
        gradient_[0].bias = (second_ + hidden_).colwise().mean();
        gradient_[1].bias = (visible_ - data).colwise().mean();
        return gradient_;
    }

private:
    void go_up(const layer_list<Scalar>& pair, const batch& visible, batch& hidden,
               const executor_view& runner) {
        hidden_sums_.resize(visible.rows(), pair[0].bias.size());
        hidden.resizeLike(hidden_sums_);
        for_unit_blocks(runner, hidden.cols(), [&](Index first, Index count) {
            auto sums = hidden_sums_.middleCols(first, count);
            sums.noalias() = visible * pair[0].weight.middleRows(first, count).transpose();
            sums.rowwise() += pair[0].bias.segment(first, count).transpose();
            hidden.middleCols(first, count) = activate(pair[0].function, sums);
        });
    }

    void go_down(const layer_list<Scalar>& pair, const batch& hidden, const executor_view& runner) {
        visible_sums_.resize(hidden.rows(), pair[1].bias.size());
        visible_.resizeLike(visible_sums_);
        for_unit_blocks(runner, visible_.cols(), [&](Index first, Index count) {
            auto sums = visible_sums_.middleCols(first, count);
            sums.noalias() = hidden * pair[0].weight.middleCols(first, count);
            sums.rowwise() += pair[1].bias.segment(first, count).transpose();
            visible_.middleCols(first, count) = activate(pair[1].function, sums);
        });
    }

    /// Sets the gradient by W to (a' b + c' d) / examples.
    void mean_products(const batch& a, const batch& b, const batch& c, const batch& d,
                       const executor_view& runner) {
        const Scalar share = 1 / static_cast<Scalar>(a.rows());
        gradient_[0].weight.resize(a.cols(), b.cols());
        for_unit_blocks(runner, a.cols(), [&](Index first, Index count) {
            auto rows = gradient_[0].weight.middleRows(first, count);
            rows.noalias() = a.middleCols(first, count).transpose() * b;
            rows.noalias() += c.middleCols(first, count).transpose() * d;
            rows *= share;
        });
    }

    batch hidden_sums_;
    batch hidden_;
    batch second_; // another value for each hidden unit
    batch visible_sums_;
    batch visible_;
    layer_list<Scalar> gradient_ = layer_list<Scalar>(2);
};

} // namespace jeffreys::detail
