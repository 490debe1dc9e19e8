#pragma once

// The log volume by its definition, in double: the reference for every faster path.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/density/singular_values.hpp>
#include <jeffreys/model/dense_layer.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/model/padded_rows.hpp>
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

inline row_span<double> span_of(matrix& rows) { return {rows.data(), rows.cols()}; }

template <std::floating_point Scalar>
scaled_tangents tangents_of(const matrix_of<Scalar>& jacobian) {
    if (!jacobian.allFinite()) {
        return {{}, not_a_number};
    }
    matrix_of<Scalar> tangents = jacobian.transpose();
    double log_scale = equilibrate(span_of(tangents), tangents.rows(), tangents.cols());
    const vector magnitude = tangents.cwiseAbs().colwise().maxCoeff();
    const vector decay = vector_of<Scalar>::Zero(tangents.cols());
    log_scale += tangent_basis(tangents.rows(), tangents.cols())
                     .rebase(span_of(tangents), decay.data(), magnitude.data());
    return {tangents, log_scale};
}

template <decoder Decoder>
scaled_tangents tangents_at(const Decoder& map, const vector_view& point) {
    return tangents_of<double_for<Decoder>>(map.linearize(point).jacobian);
}

/// A network's Jacobian is never formed: the tangents get a fresh basis after every layer.
template <std::floating_point Scalar>
scaled_tangents tangents_at(const network<Scalar>& map, const vector_view& point) {
    using rows = matrix_of<double_for<network<Scalar>>>;
    rows tangents;
    double log_scale = 0;
    vector x = point;
    for (const auto& layer : map.layers()) {
        const rows weight = layer.weight.template cast<double>();
        const vector z = weight * x + layer.bias.template cast<double>();
        if (!z.allFinite()) {
            return {{}, point.hasNaN() ? not_a_number : -infinity};
        }
        vector magnitude; // of the terms in each unit's sums
        if (tangents.size() == 0) {
            tangents = weight.transpose();
            log_scale = equilibrate(span_of(tangents), tangents.rows(), tangents.cols());
            magnitude = tangents.cwiseAbs().colwise().maxCoeff();
        } else {
            magnitude =
                weight.cwiseAbs().lazyProduct(vector(tangents.cwiseAbs().colwise().maxCoeff()));
            tangents = tangents * weight.transpose();
        }
        // Each unit's slope is factor * exp(-decay).
        const vector factor = map_response(layer.function, z, &response<double>::factor);
        const vector decay = map_response(layer.function, z, &response<double>::decay);
        tangents = tangents * factor.asDiagonal();
        magnitude = magnitude.cwiseProduct(factor.cwiseAbs());
        log_scale += tangent_basis(point.size(), z.size())
                         .rebase(span_of(tangents), decay.data(), magnitude.data());
        if (log_scale == -infinity) {
            break;
        }
        x = activate(layer.function, z);
    }
    return {tangents, log_scale};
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
