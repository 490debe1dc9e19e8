#pragma once

// A manifold of fewer dimensions inside a trained one: one more autoencoder, on the old code.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/training/autoencoder.hpp>
#include <jeffreys/training/options.hpp>

namespace jeffreys {

/// The paper's reduction: one layer of three sigmoid units.
inline autoencoder_options reduction_options() {
    return {.sizes = {3},
            .pretraining = {.epochs = 10, .corruption = 0.25, .rate = 1e-2},
            .fine_tuning = {.epochs = 50, .rate = 1e-2}};
}

/// What a reduction is trained on: the sigmoid of a linear code, or a sigmoid code as it is.
matrix reduction_inputs(const network<float>& encoder, const matrix_view& codes);

/// Sets `inner`, trained on `reduction_inputs`, between an encoder and its decoder. A linear code
/// is fed the last sums of `inner`, before their sigmoid. The errors stay those of `inner`.
autoencoder nest_reduction(const network<float>& encoder, const network<float>& decoder,
                           const autoencoder& inner);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/training/detail/reduction.ipp>
#endif
