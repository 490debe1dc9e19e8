#pragma once

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/linear_algebra.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/density/singular_values.hpp>
#include <jeffreys/density/svd_log_volume.hpp>

#include <cmath>
#include <concepts>
#include <utility>

namespace jeffreys {

/// `jacobian_pullback(x, C)` is the gradient by x of the sum of C .* J(x), with C held fixed.
template <class Decoder>
concept pullback_decoder =
    decoder<Decoder> &&
    requires(const Decoder& map, const vector_view& point, const matrix& cotangent) {
        { map.jacobian_pullback(point, cotangent) } -> std::convertible_to<vector>;
    };

namespace detail {

/// The log volume of a decoder that has no kernel of its own.
template <decoder Decoder>
class svd_volume {
public:
    explicit svd_volume(Decoder map) : map_(std::move(map)) {}

    double operator()(const vector_view& point) const { return svd_log_volume(map_, point); }

    double value_and_gradient(const vector_view& point, vector_ref gradient) const
        requires pullback_decoder<Decoder>
    {
        require_point_size(point.size(), map_.input_size());
        const matrix_of<double_for<Decoder>> jacobian = map_.linearize(point).jacobian;
        const double value = log_volume_of<double_for<Decoder>>(tangents_of(jacobian));
        gradient.setZero();
        if (std::isfinite(value)) {
            // The derivative by J is J g^-1 = (J R^-1) R^-T, with the columns scaled meanwhile.
            const vector scales = jacobian.cwiseAbs().colwise().maxCoeff().cwiseInverse();
            const matrix_of<double_for<Decoder>> scaled = jacobian * scales.asDiagonal();
            const matrix whitening =
                invert_lower(tall_factors<double_for<Decoder>>(scaled).triangle().transpose());
            const matrix_of<double_for<Decoder>> orthonormal =
                scaled.lazyProduct(whitening.transpose());
            const matrix cotangent = orthonormal.lazyProduct(whitening) * scales.asDiagonal();
            gradient = map_.jacobian_pullback(point, cotangent);
        }
        return value;
    }

private:
    Decoder map_;
};

template <decoder Decoder>
auto volume_of(const Decoder& map) {
    require_enough_outputs(map.input_size(), map.output_size());
    if constexpr (kernel_decoder<Decoder>) {
        return map.volume_kernel();
    } else {
        return svd_volume<Decoder>(map);
    }
}

} // namespace detail

/// The density sqrt(det g) on a region, unnormalised. Its samples are uniform over the volume of
/// the decoder's manifold. As a tempered target, the region is the reference and the log volume is
/// tempered.
template <class Decoder, class Region = box>
class jeffreys_density {
    static_assert(jeffreys::decoder<Decoder>,
                  "jeffreys_density needs a decoder: a type with const members input_size(), "
                  "output_size(), output(point) and linearize(point)");
    static_assert(region<Region>, "the second argument of jeffreys_density must be a region, such "
                                  "as a box, a ball, an ellipsoid or a gaussian_weight");

    using volume = decltype(detail::volume_of(std::declval<const Decoder&>()));

public:
    jeffreys_density(Decoder map, Region area)
        : decoder_(std::move(map)), region_(std::move(area)), volume_(detail::volume_of(decoder_)) {
        detail::require(region_.dimension() == dimension(), "the region has ", region_.dimension(),
                        " dimensions, but the decoder takes ", dimension(),
                        " inputs; give a region of that size");
    }

    explicit jeffreys_density(const Decoder& map)
        : jeffreys_density(map, unbounded(map.input_size())) {}

    const Decoder& decoder() const { return decoder_; }
    const Region& reference() const { return region_; }
    Index dimension() const { return decoder_.input_size(); }

    /// The log volume, as a log density. Copy it once per thread to evaluate many points.
    const volume& tempered() const { return volume_; }

    /// False when the log volume jumps, which its gradient does not show.
    bool smooth() const {
        if constexpr (requires { decoder_.smooth(); }) {
            return decoder_.smooth();
        } else {
            return true;
        }
    }

    /// The log density at one point. Safe to call from many threads if the decoder is.
    double operator()(const vector_view& point) const {
        detail::require_point_size(point.size(), dimension());
        const double weight = region_(point);
        if (weight == -infinity) {
            return weight;
        }
        if constexpr (pointwise_density<const volume>) {
            return weight + volume_(point);
        } else {
            vector value(1);
            volume(volume_).values(as_row(point), value);
            return weight + value[0];
        }
    }

    double value_and_gradient(const vector_view& point, vector_ref gradient) const
        requires differentiable_density<volume>
    {
        detail::require_point_size(point.size(), dimension());
        detail::require_point_size(gradient.size(), dimension());
        const double weight = region_.value_and_gradient(point, gradient);
        if (weight == -infinity) {
            return weight;
        }
        vector value(1);
        vector slope(dimension());
        if constexpr (pointwise_gradient<const volume>) {
            value[0] = volume_.value_and_gradient(point, slope);
        } else {
            Eigen::Map<matrix> row(slope.data(), 1, dimension());
            volume(volume_).values_and_gradients(as_row(point), value, row);
        }
        gradient += slope;
        return weight + value[0];
    }

    double next_wall(const vector_view& point, const vector_view& velocity,
                     vector_ref normal) const {
        return region_.next_wall(point, velocity, normal);
    }

private:
    static Eigen::Map<const matrix> as_row(const vector_view& point) {
        return {point.data(), 1, point.size()};
    }

    Decoder decoder_;
    Region region_;
    volume volume_;
};

} // namespace jeffreys
