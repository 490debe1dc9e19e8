#pragma once

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/density/svd_log_volume.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/model/detail/volume_of.hpp>
#include <jeffreys/statistics/resolution.hpp>

#include <concepts>
#include <optional>
#include <utility>

namespace jeffreys {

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
        : decoder_(std::move(map)), region_(std::move(area)),
          kept_(detail::is_costly(decoder_) ? std::make_shared<detail::output_store>() : nullptr),
          volume_(detail::volume_of(decoder_, kept_)) {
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
    bool smooth() const { return detail::has_smooth_metric(decoder_); }

    auto parameter_names() const { return detail::given_names(decoder_); }

    /// What the data resolve, from the chain of a posterior that has this density as its prior.
    /// Decodes up to 2,000 samples. Empty if the chain is too short to tell.
    template <chain_source Source>
    std::optional<resolution> posterior_resolution(const Source& samples) const {
        detail::require_inputs(decoder_, samples.dimension());
        const auto decoded = [&](const matrix_view& points) { return decode(decoder_, points); };
        return detail::posterior_resolution(samples, samples, decoded, decoder_.output_size());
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
    friend const detail::shared_outputs& kept_outputs_of(const jeffreys_density& density) {
        return density.kept_;
    }

    static Eigen::Map<const matrix> as_row(const vector_view& point) {
        return {point.data(), 1, point.size()};
    }

    Decoder decoder_;
    Region region_;
    detail::shared_outputs kept_;
    volume volume_;
};

} // namespace jeffreys
