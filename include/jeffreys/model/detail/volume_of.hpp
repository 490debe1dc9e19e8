#pragma once

#include <jeffreys/core/any_density.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/point_sizes.hpp>
#include <jeffreys/kernel/detail/jacobian_volume.hpp>
#include <jeffreys/model/detail/output_store.hpp>

#include <cmath>
#include <utility>

namespace jeffreys::detail {

/// The Jacobian. The output that comes with it goes to `kept`, if there is one.
template <decoder Decoder>
matrix jacobian_keeping(const Decoder& map, const vector_view& point, const shared_outputs& kept) {
    linearization at = map.linearize(point);
    if (kept) {
        kept->offer(point, at.output);
    }
    return std::move(at.jacobian);
}

/// The log volume of a decoder that has no kernel of its own.
template <decoder Decoder>
class jacobian_volume {
public:
    explicit jacobian_volume(Decoder map, shared_outputs kept = {})
        : map_(std::move(map)), kept_(std::move(kept)) {}

    double operator()(const vector_view& point) const {
        require_point_size(point.size(), map_.input_size());
        return log_volume_of_jacobian(jacobian_keeping(map_, point, kept_));
    }

    double value_and_gradient(const vector_view& point, vector_ref gradient) const
        requires pullback_decoder<Decoder>
    {
        require_point_size(point.size(), map_.input_size());
        const matrix jacobian = jacobian_keeping(map_, point, kept_);
        const double value = log_volume_of_jacobian(jacobian);
        gradient.setZero();
        if (std::isfinite(value)) {
            gradient = map_.jacobian_pullback(point, log_volume_cotangent(jacobian));
        }
        return value;
    }

private:
    Decoder map_;
    shared_outputs kept_;
};

template <decoder Decoder>
auto volume_of(const Decoder& map, [[maybe_unused]] const shared_outputs& kept = {}) {
    // An erased kernel has made its own check, and one of lower rank needs fewer outputs.
    if constexpr (!requires {
                      { map.volume_kernel() } -> std::same_as<any_density>;
                  }) {
        require_enough_outputs(map.input_size(), map.output_size());
    }
    if constexpr (requires { map.volume_kernel(kept); }) {
        return map.volume_kernel(kept);
    } else if constexpr (kernel_decoder<Decoder>) {
        return map.volume_kernel();
    } else {
        return jacobian_volume<Decoder>(map, kept);
    }
}

} // namespace jeffreys::detail
