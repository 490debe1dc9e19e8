#pragma once

// The product of the largest singular values, to a power.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/detail/point_sizes.hpp>
#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/model/detail/volume_of.hpp>

#include <cmath>
#include <limits>
#include <utility>

namespace jeffreys::detail {

/// The sum of the logs of the `rank` largest singular values: -inf where the last of them is
/// rounding, and NaN where the Jacobian is not finite. Where it is finite, `cotangent` gets its
/// derivative by the Jacobian, U S^-1 V' = U S^-2 U' J.
inline double leading_log_volume(const matrix& jacobian, Index rank, matrix* cotangent = nullptr) {
    if (!jacobian.allFinite()) {
        return not_a_number;
    }
    const double size = jacobian.cwiseAbs().maxCoeff();
    if (size < std::numeric_limits<double>::min()) {
        return -infinity;
    }
    const matrix scaled = jacobian / size;
    matrix axes = scaled.transpose();
    rotate_to_singular_vectors(axes);
    axes.conservativeResize(rank, Eigen::NoChange);
    const double floor = 16 * static_cast<double>(jacobian.cols()) *
                         std::numeric_limits<double>::epsilon() * axes.row(0).norm();
    double sum = 0;
    for (Index k = 0; k < rank; ++k) {
        const double value = axes.row(k).norm();
        if (value <= floor) {
            return -infinity;
        }
        sum += std::log(value) + std::log(size);
        axes.row(k) /= value * value;
    }
    if (cotangent != nullptr) {
        *cotangent = multiply(matrix(axes.transpose()), multiply(axes, scaled)) / size;
    }
    return sum;
}

/// That volume for a decoder that has no kernel for it.
template <decoder Decoder>
class leading_jacobian_volume {
public:
    leading_jacobian_volume(Decoder map, Index rank, shared_outputs kept = {})
        : map_(std::move(map)), rank_(rank), kept_(std::move(kept)) {}

    double operator()(const vector_view& point) const {
        require_point_size(point.size(), map_.input_size());
        return leading_log_volume(jacobian_keeping(map_, point, kept_), rank_);
    }

    double value_and_gradient(const vector_view& point, vector_ref gradient) const
        requires pullback_decoder<Decoder>
    {
        require_point_size(point.size(), map_.input_size());
        matrix cotangent;
        const double value =
            leading_log_volume(jacobian_keeping(map_, point, kept_), rank_, &cotangent);
        gradient.setZero();
        if (std::isfinite(value)) {
            gradient = map_.jacobian_pullback(point, cotangent);
        }
        return value;
    }

private:
    Decoder map_;
    Index rank_;
    shared_outputs kept_;
};

template <decoder Decoder>
auto leading_volume_of(const Decoder& map, Index rank,
                       [[maybe_unused]] const shared_outputs& kept = {}) {
    if constexpr (requires { map.leading_volume_kernel(rank, kept); }) {
        return map.leading_volume_kernel(rank, kept);
    } else if constexpr (requires { map.leading_volume_kernel(rank); }) {
        return map.leading_volume_kernel(rank);
    } else {
        return leading_jacobian_volume<Decoder>(map, rank, kept);
    }
}

} // namespace jeffreys::detail
