#pragma once

#include <jeffreys/density/svd_log_volume.hpp>
#include <jeffreys/kernel/detail/response.hpp>
#include <jeffreys/kernel/detail/tangent_basis.hpp>

namespace jeffreys::detail {

template <std::floating_point Scalar>
double defined_log_volume(const network<Scalar>& map, const vector_view& point) {
    using rows =
        matrix_of<std::common_type_t<Scalar, double>>; // dependent: only users compile this
    rows tangents;
    rows x = point.transpose();
    double log_scale = 0;
    for (Index k = 0; k < map.layer_count() && log_scale > -infinity; ++k) {
        const dense_layer<Scalar> layer = map.layer(k);
        const rows weight = layer.weight.template cast<double>();
        const auto times = [](const rows& left, const rows& right) -> rows {
            return left.lazyProduct(right.transpose());
        };
        const rows z = times(x, weight) + layer.bias.transpose().template cast<double>();
        if (!z.allFinite()) {
            return point.hasNaN() ? not_a_number : -infinity;
        }
        if (k == 0) {
            tangents = weight.transpose();
            log_scale = equilibrate(span_of(tangents), tangents.rows(), tangents.cols());
        }
        rows magnitude =
            tangents.cwiseAbs().colwise().maxCoeff(); // of the terms in each unit's sums
        if (k > 0) {
            magnitude = times(magnitude, weight.cwiseAbs());
            tangents = times(tangents, weight);
        }
        // Each unit's slope is factor * exp(-decay).
        const rows factor = map_response(layer.function, z, &response<double>::factor);
        const rows decay = map_response(layer.function, z, &response<double>::decay);
        tangents.array().rowwise() *= factor.row(0).array();
        magnitude.array() *= factor.array().abs();
        log_scale += tangent_basis(point.size(), z.size())
                         .rebase(span_of(tangents), decay.data(), magnitude.data());
        x = activate(layer.function, z);
    }
    return log_scale > -infinity ? log_scale + log_volume_of_basis(tangents) : log_scale;
}

} // namespace jeffreys::detail
