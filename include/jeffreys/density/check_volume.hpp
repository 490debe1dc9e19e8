#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/model/dense_layer.hpp>
#include <jeffreys/model/network.hpp>

#include <concepts>

namespace jeffreys {
namespace detail {

inline bool is_bounded(const activation& function) {
    return function.type == activation::kind::sigmoid || function.type == activation::kind::tanh;
}

/// Explains a volume that is zero at all of `points`, by the first of them.
template <std::floating_point Scalar>
[[noreturn]] void refuse_flat(const network<Scalar>& map, const matrix_view& points) {
    for (Index k = 0; k < map.layer_count(); ++k) {
        if (can_die(map.layer(k).function)) {
            const vector values = map.first_layers(k + 1).output(points.row(0).transpose());
            const Index live = (values.array() > 0).count();
            require(live >= map.input_size(), "the volume is zero at all ", points.rows(),
                    " starting points, because of dead ReLUs: at the first, only ", live,
                    " of the ", values.size(), " units of layer ", k + 1,
                    " are active, and the code has ", map.input_size(),
                    " dimensions; start from encoded data, or train with leaky ReLUs or a smaller "
                    "code");
        }
    }
    refuse(
        "the volume is zero at all ", points.rows(),
        " starting points: some direction of the code never changes the output, as when a weight "
        "has a zero or a repeated column; remove the unused coordinates, or train with a smaller "
        "code");
}

} // namespace detail

/// Throws an input_error that explains why the manifold of `map` on `area` cannot be sampled: its
/// volume is zero everywhere, zero at every one of `points` (there may be none), or infinite.
template <std::floating_point Scalar, region Region>
void check_volume(const network<Scalar>& map, const Region& area, const matrix_view& points) {
    const Index dimension = map.input_size();
    detail::require_enough_outputs(dimension, map.output_size());
    bool saturates = false;
    for (Index k = 0; k < map.layer_count(); ++k) {
        const auto [weight, bias, function] = map.layer(k);
        const Index units = bias.size();
        saturates = saturates || detail::is_bounded(function);
        detail::require(
            units >= dimension, "hidden layer ", k + 1, " has ", units,
            " units, narrower than the code's ", dimension,
            " dimensions, so the volume is zero everywhere; take that layer as the code, and "
            "only the layers after it as the decoder");
    }

    detail::require(saturates || area.log_volume() < infinity,
                    "the manifold has infinite volume: the region is unbounded, the output is ",
                    to_string(map.layer(map.layer_count() - 1).function),
                    " and no layer saturates, so walkers would drift outward for ever; give a "
                    "bounded region, such as a "
                    "box or a ball, or a Gaussian weight");

    auto kernel = map.volume_kernel();
    vector value(1);
    for (Index i = 0; i < points.rows(); ++i) {
        kernel.values(points.middleRows(i, 1), value);
        if (value[0] != -infinity) {
            return;
        }
    }
    if (points.rows() > 0) {
        detail::refuse_flat(map, points);
    }
}

} // namespace jeffreys
