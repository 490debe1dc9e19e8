#pragma once

// A manifold of fewer dimensions inside a trained one: one more autoencoder, on the old code.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/activation.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/model/response.hpp>
#include <jeffreys/training/autoencoder.hpp>
#include <jeffreys/training/options.hpp>

#include <utility>

namespace jeffreys {
namespace detail {

inline bool has_linear_code(const network<float>& encoder) {
    const activation& code = encoder.layers().back().function;
    require(code.type == activation::kind::linear || code.type == activation::kind::sigmoid,
            "the encoder ends in ", to_string(code),
            "; a reduction needs a linear or a sigmoid code");
    return code.type == activation::kind::linear;
}

} // namespace detail

/// The paper's reduction: one layer of three sigmoid units.
inline autoencoder_options reduction_options() {
    return {.sizes = {3},
            .pretraining = {.epochs = 10, .corruption = 0.25, .rate = 1e-2},
            .fine_tuning = {.epochs = 50, .rate = 1e-2}};
}

/// What a reduction is trained on: the sigmoid of a linear code, or a sigmoid code as it is.
inline matrix reduction_inputs(const network<float>& encoder, const matrix_view& codes) {
    detail::require(codes.cols() == encoder.output_size(), "the codes have ", codes.cols(),
                    " values, but the encoder gives ", encoder.output_size());
    return detail::has_linear_code(encoder) ? detail::activate({activation::kind::sigmoid}, codes)
                                            : matrix(codes);
}

/// Sets `inner`, trained on `reduction_inputs`, between an encoder and its decoder. A linear code
/// is fed the last sums of `inner`, before their sigmoid. The errors stay those of `inner`.
inline autoencoder nest_reduction(const network<float>& encoder, const network<float>& decoder,
                                  const autoencoder& inner) {
    auto up = encoder.layers();
    auto down = inner.decoder.layers();
    detail::require(down.back().function.type == activation::kind::sigmoid,
                    "a reduction must end in a sigmoid; train it with that output");
    if (detail::has_linear_code(encoder)) {
        std::swap(up.back().function, down.back().function);
    }
    up.insert(up.end(), inner.encoder.layers().begin(), inner.encoder.layers().end());
    down.insert(down.end(), decoder.layers().begin(), decoder.layers().end());
    return {network<float>(std::move(up)), network<float>(std::move(down)), inner.training_error,
            inner.validation_error};
}

} // namespace jeffreys
