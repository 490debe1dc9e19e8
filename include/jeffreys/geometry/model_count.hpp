#pragma once

// What a manifold's size says of its model. The outputs must be in units of their noise.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/statistics/resolution.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

namespace jeffreys {
namespace detail {

/// The median, over some samples, of how many widths above 1 the manifold would have if the decoder
/// were linear: the singular values of J C^(1/2), with C the covariance of the parameters.
template <decoder Decoder>
Index locally_resolved(const Decoder& map, const samples_view& samples, Index points) {
    const matrix cloud = thin_samples(samples, 2000);
    matrix root = covariance(cloud);
    rotate_to_singular_vectors(root);
    for (auto axis : root.rowwise()) {
        axis /= std::sqrt(std::max(axis.norm(), 1e-300));
    }
    std::vector<Index> counts;
    for (Index i = 0; i < points; ++i) {
        interruption_point();
        const vector point = cloud.row((2 * i + 1) * cloud.rows() / (2 * points));
        matrix tangents = root.lazyProduct(map.linearize(point).jacobian.transpose());
        rotate_to_singular_vectors(tangents);
        counts.push_back((tangents.rowwise().norm().array() > 1).count());
    }
    std::ranges::nth_element(counts, counts.begin() + points / 2);
    return counts.begin()[points / 2];
}

} // namespace detail

/// How many directions are wider than the noise, from samples of the Jeffreys density and their
/// widths. A thin manifold that bends has many wide axes, so its tangents at some `points` must
/// show as many; with 0 they are not asked.
template <decoder Decoder, sample_source Source>
resolution resolved_directions(const Decoder& map, const Source& samples,
                               const manifold_widths& widths, Index points = 15) {
    detail::require(detail::sample_count(samples) > 1 && points >= 0 &&
                        widths.mean.size() == map.output_size(),
                    "a resolution needs samples, their own widths, and 0 or more points");
    detail::require_inputs(map, samples.dimension());
    const Index directions = std::min<Index>(widths.widths.size(), map.input_size());
    const Index wide = (widths.widths.head(directions).array() > 1).count();
    return {wide > 0 && points > 0 ? std::min(wide, detail::locally_resolved(map, samples, points))
                                   : wide,
            directions};
}

/// How many models of a family its data can tell apart: V / (2 pi)^(d/2), for a total volume V.
struct model_count {
    estimate log_count;
    std::string warning; ///< Why the count and the length are too small; empty if they hold.

    /// The Fisher-information approximation to the length of the shortest code, in nats.
    estimate description_length(double best_log_likelihood) const {
        return {log_count.value - best_log_likelihood, log_count.error};
    }
};

inline model_count distinguishable_models(const estimate& log_total_volume,
                                          const resolution& found) {
    detail::require(std::isfinite(log_total_volume.value),
                    "a count needs the total volume; sample with a ladder that ends at beta 0");
    const double log_count = log_total_volume.value - static_cast<double>(found.directions) / 2 *
                                                          std::log(2 * std::numbers::pi);
    const bool holds = found.complete() && log_count >= 0;
    return {{log_count, log_total_volume.error},
            holds ? ""
                  : "The count of distinguishable models and the description length are too small: "
                    "their formula needs every direction to be much wider than the noise."};
}

} // namespace jeffreys
