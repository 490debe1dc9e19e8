#pragma once

#include <jeffreys/kernel/detail/response.hpp>
#include <jeffreys/training/reduction.hpp>

#include <utility>

namespace jeffreys {
namespace detail {

inline bool has_linear_code(const network<float>& encoder) {
    const activation code = encoder.layer(encoder.layer_count() - 1).function;
    require(code.type == activation::kind::linear || code.type == activation::kind::sigmoid,
            "the encoder ends in ", to_string(code),
            "; a reduction needs a linear or a sigmoid code");
    return code.type == activation::kind::linear;
}

} // namespace detail

JEFFREYS_INLINE matrix reduction_inputs(const network<float>& encoder, const matrix_view& codes) {
    detail::require(codes.cols() == encoder.output_size(), "the codes have ", codes.cols(),
                    " values, but the encoder gives ", encoder.output_size());
    return detail::has_linear_code(encoder) ? detail::activate({activation::kind::sigmoid}, codes)
                                            : matrix(codes);
}

JEFFREYS_INLINE autoencoder nest_reduction(const network<float>& encoder,
                                           const network<float>& decoder,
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
