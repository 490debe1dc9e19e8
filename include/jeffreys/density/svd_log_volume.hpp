#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/jacobian_volume.hpp>
#include <jeffreys/model/graph.hpp>
#include <jeffreys/model/network.hpp>

#include <concepts>

namespace jeffreys {
namespace detail {

/// A network's Jacobian is never formed: the tangents get a fresh basis after every layer.
template <std::floating_point Scalar>
double defined_log_volume(const network<Scalar>& map, const vector_view& point);

inline double defined_log_volume(const graph& map, const vector_view& point) {
    return passes_of(map).careful_log_volume(point);
}

template <decoder Decoder>
double defined_log_volume(const Decoder& map, const vector_view& point) {
    if constexpr (requires { map.template target<graph>(); }) { // an any_decoder
        if (const auto* steps = map.template target<graph>()) {
            return defined_log_volume(*steps, point);
        }
        if (const auto* net = map.template target<network<float>>()) {
            return defined_log_volume(*net, point);
        }
    }
    return log_volume_of_jacobian(map.linearize(point).jacobian);
}

} // namespace detail

/// The sum of the logs of the Jacobian's singular values, which is log sqrt(det g), in double and
/// with nothing skipped. -inf where the Jacobian is rank-deficient, and NaN where the decoder gives
/// NaN.
template <decoder Decoder>
double svd_log_volume(const Decoder& map, const vector_view& point) {
    detail::require_enough_outputs(map.input_size(), map.output_size());
    detail::require_point_size(point.size(), map.input_size());
    return detail::defined_log_volume(map, point);
}

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/density/detail/svd_log_volume.ipp>
#endif
