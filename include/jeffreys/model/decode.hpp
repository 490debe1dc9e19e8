#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

namespace jeffreys {

namespace detail {

template <decoder Decoder>
void require_inputs(const Decoder& map, Index coordinates) {
    require(coordinates == map.input_size(), "the points have ", coordinates,
            " coordinates, but the decoder takes ", map.input_size());
}

} // namespace detail

/// The outputs of any decoder at many points, one a row.
template <decoder Decoder>
matrix decode(const Decoder& map, const matrix_view& points) {
    detail::require_inputs(map, points.cols());
    if constexpr (batch_decoder<Decoder>) {
        return map.outputs(points);
    } else {
        matrix outputs(points.rows(), map.output_size());
        for (Index i = 0; i < points.rows(); ++i) {
            outputs.row(i) = map.output(points.row(i).transpose()).transpose();
        }
        return outputs;
    }
}

} // namespace jeffreys
