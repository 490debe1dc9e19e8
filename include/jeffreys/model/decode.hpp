#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <concepts>
#include <exception>

namespace jeffreys {

namespace detail {

template <class Decoder>
    requires requires(const Decoder& map) { map.input_size(); }
void require_inputs(const Decoder& map, Index coordinates) {
    require(coordinates == map.input_size(), "the points have ", coordinates,
            " coordinates, but the decoder takes ", map.input_size());
}

/// 0 for a decoder that shows no layers.
template <decoder Decoder>
Index layer_count_of([[maybe_unused]] const Decoder& map) {
    if constexpr (layered_decoder<Decoder>) {
        return map.layer_count();
    }
    return 0;
}

/// For points that the caller did not choose. A model that fails by throwing fails by NaN instead.
template <decoder Decoder>
vector output_or_nan(const Decoder& map, const vector_view& point) {
    interruption_point();
    try {
        return map.output(point);
    } catch (const std::exception& failure) {
        rethrow_unless_model_failed(failure);
        return vector::Constant(map.output_size(), not_a_number);
    }
}

} // namespace detail

/// The outputs of any decoder at many points, one a row.
template <decoder Decoder>
matrix decode(const Decoder& map, const matrix_view& points) {
    detail::require_inputs(map, points.cols());
    if constexpr (batch_decoder<Decoder>) {
        detail::interruption_point();
        return map.outputs(points);
    } else {
        matrix outputs(points.rows(), map.output_size());
        for (Index i = 0; i < points.rows(); ++i) {
            detail::interruption_point();
            outputs.row(i) = map.output(points.row(i).transpose()).transpose();
        }
        return outputs;
    }
}

namespace detail {

/// map(points), with a row of NaN wherever it throws.
template <std::invocable<const matrix_view&> Map>
matrix rows_or_nan(const Map& map, const matrix_view& points, Index size) {
    try {
        return points.rows() > 0 ? matrix(map(points)) : matrix(0, size);
    } catch (const std::exception& failure) {
        rethrow_unless_model_failed(failure);
        matrix rows = matrix::Constant(points.rows(), size, not_a_number);
        for (Index i = 0; points.rows() > 1 && i < points.rows(); ++i) {
            rows.row(i) = rows_or_nan(map, points.row(i), size);
        }
        return rows;
    }
}

} // namespace detail
} // namespace jeffreys
