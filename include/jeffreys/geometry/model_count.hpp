#pragma once

// What a manifold's size says of its model. The outputs must be in units of their noise.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/detail/local_widths.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/statistics/resolution.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

namespace jeffreys {
namespace detail {

/// The median, over some samples, of how many local widths are above 1.
template <decoder Decoder>
Index locally_resolved(const Decoder& map, const samples_view& samples, Index points) {
    const matrix widths = local_widths(map, samples, points);
    std::vector<Index> counts;
    for (const auto row : widths.rowwise()) {
        counts.push_back((row.array() > 1).count());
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

/// With the manifold's `widths`, the warning also heeds a few narrow directions among wide ones.
inline model_count distinguishable_models(const estimate& log_total_volume, const resolution& found,
                                          const vector& widths = {}) {
    detail::require(std::isfinite(log_total_volume.value),
                    "a count needs the total volume; sample with a ladder that ends at beta 0");
    const auto directions = static_cast<double>(found.directions);
    const double log_count =
        log_total_volume.value - directions / 2 * std::log(2 * std::numbers::pi);
    // A side L should count as 1 + L / sqrt(2 pi). The sides of a cube lose least by leaving out
    // the 1, and a side is sqrt(12) times its width.
    const double shortfall =
        std::max(directions * std::log1p(std::exp(-log_count / directions)),
                 (std::sqrt(std::numbers::pi / 6) / widths.array()).log1p().sum());
    const bool holds = found.complete() && shortfall < 0.5;
    return {{log_count, log_total_volume.error},
            holds ? ""
                  : "The count of distinguishable models and the description length are too small: "
                    "their formula needs every direction to be much wider than the noise."};
}

} // namespace jeffreys
