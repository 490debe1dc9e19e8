#pragma once

// The log volume by its definition, in double: the reference for every faster path.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/density/singular_values.hpp>
#include <jeffreys/model/dense_layer.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/model/response.hpp>
#include <jeffreys/model/tangent_basis.hpp>

#include <concepts>

namespace jeffreys {
namespace detail {

/// A Jacobian's columns span the volume of the rows of `tangents` times exp(log_scale).
struct scaled_tangents {
    matrix tangents;
    double log_scale = 0;
};

inline scaled_tangents tangents_of(const matrix_view& jacobian) {
    if (!jacobian.allFinite()) {
        return {{}, not_a_number};
    }
    const vector scales = column_scales(jacobian);
    matrix tangents = scales.asDiagonal() * jacobian.transpose();
    const vector magnitude = tangents.cwiseAbs().colwise().maxCoeff();
    const Index outputs = jacobian.rows();
    const double removed =
        tangent_basis(jacobian.cols(), outputs).rebase(tangents, vector::Zero(outputs), magnitude);
    return {tangents, removed - scales.array().log().sum()};
}

template <decoder Decoder>
scaled_tangents tangents_at(const Decoder& map, const vector_view& point) {
    return tangents_of(map.linearize(point).jacobian);
}

/// A network's Jacobian is never formed: the tangents get a fresh basis after every layer.
template <std::floating_point Scalar>
scaled_tangents tangents_at(const network<Scalar>& map, const vector_view& point) {
    const vector scales = column_scales(map.layers().front().weight.template cast<double>());
    scaled_tangents result{scales.asDiagonal(), -scales.array().log().sum()};
    auto& [tangents, log_scale] = result;
    vector x = point;
    for (const auto& layer : map.layers()) {
        const matrix weight = layer.weight.template cast<double>();
        const vector z = weight * x + layer.bias.template cast<double>();
        if (!z.allFinite()) {
            return {{}, point.hasNaN() ? not_a_number : -infinity};
        }
        // Each unit's slope is factor * exp(-decay).
        const vector factor = map_response(layer.function, z, &response<double>::factor);
        const vector decay = map_response(layer.function, z, &response<double>::decay);
        const vector sizes = tangents.cwiseAbs().colwise().maxCoeff();
        const vector magnitude =
            weight.cwiseAbs().lazyProduct(sizes).cwiseProduct(factor.cwiseAbs());
        tangents = matrix(tangents * weight.transpose()) * factor.asDiagonal();
        log_scale += tangent_basis(point.size(), z.size()).rebase(tangents, decay, magnitude);
        if (log_scale == -infinity) {
            break;
        }
        x = activate(layer.function, z);
    }
    return result;
}

template <std::floating_point Scalar>
double log_volume_of(const scaled_tangents& spanned) {
    if (!(spanned.log_scale > -infinity)) {
        return spanned.log_scale;
    }
    const tall_factors<Scalar> factors(spanned.tangents.transpose());
    return spanned.log_scale + factors.singular_values().array().log().sum();
}

} // namespace detail

/// The sum of the logs of the Jacobian's singular values, which is log sqrt(det g).
/// -inf where the Jacobian is rank-deficient, and NaN where the decoder gives NaN.
template <decoder Decoder>
double svd_log_volume(const Decoder& map, const vector_view& point) {
    detail::require_enough_outputs(map.input_size(), map.output_size());
    detail::require_point_size(point.size(), map.input_size());
    return detail::log_volume_of<detail::double_for<Decoder>>(detail::tangents_at(map, point));
}

} // namespace jeffreys
