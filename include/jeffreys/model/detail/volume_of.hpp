#pragma once

#include <jeffreys/core/any_density.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/point_sizes.hpp>
#include <jeffreys/kernel/detail/jacobian_volume.hpp>

#include <cmath>
#include <utility>

namespace jeffreys::detail {

/// The log volume of a decoder that has no kernel of its own.
template <decoder Decoder>
class jacobian_volume {
public:
    explicit jacobian_volume(Decoder map) : map_(std::move(map)) {}

    double operator()(const vector_view& point) const {
        require_point_size(point.size(), map_.input_size());
        return log_volume_of_jacobian(map_.linearize(point).jacobian);
    }

    double value_and_gradient(const vector_view& point, vector_ref gradient) const
        requires pullback_decoder<Decoder>
    {
        require_point_size(point.size(), map_.input_size());
        const matrix jacobian = map_.linearize(point).jacobian;
        const double value = log_volume_of_jacobian(jacobian);
        gradient.setZero();
        if (std::isfinite(value)) {
            gradient = map_.jacobian_pullback(point, log_volume_cotangent(jacobian));
        }
        return value;
    }

private:
    Decoder map_;
};

template <decoder Decoder>
auto volume_of(const Decoder& map) {
    // An erased kernel has made its own check, and one of lower rank needs fewer outputs.
    if constexpr (!requires {
                      { map.volume_kernel() } -> std::same_as<any_density>;
                  }) {
        require_enough_outputs(map.input_size(), map.output_size());
    }
    if constexpr (kernel_decoder<Decoder>) {
        return map.volume_kernel();
    } else {
        return jacobian_volume<Decoder>(map);
    }
}

} // namespace jeffreys::detail
