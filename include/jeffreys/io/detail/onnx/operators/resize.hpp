#pragma once

// Resize and Upsample, one axis after another.

#include <jeffreys/io/detail/onnx/call.hpp>

namespace jeffreys::detail::onnx {

struct resized_axis {
    Index axis;
    Index inputs;
    Index outputs;
    double scale;
};

/// Upsample, and Resize before opset 11, have no choice of coordinates or rounding.
inline bool is_early_resize(const call& c) { return c.site.kind == "Upsample" || c.opset() < 11; }

inline std::vector<resized_axis> resized_axes(const call& c) {
    const index_list axes = c.axes(-1, rank_of(c[0]));
    const index_list sizes = c.integers("sizes", 3);
    std::vector<double> scales =
        sizes.empty() ? c.numbers("scales", is_early_resize(c) ? 1 : 2) : std::vector<double>();
    require(c[0].size() > 0 && !axes.empty() && sizes.size() + scales.size() == axes.size(),
            "it needs a scale or a size for each axis");
    for (std::size_t k = 0; k < sizes.size(); ++k) {
        scales.push_back(static_cast<double>(sizes[k]) / static_cast<double>(c[0].shape[axes[k]]));
    }
    const std::string_view policy =
        c.word("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
    if (!sizes.empty() && policy != "stretch") {
        scales.assign(axes.size(),
                      policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales));
    }
    std::vector<resized_axis> resized;
    for (std::size_t k = 0; k < axes.size(); ++k) {
        const Index inputs = c[0].shape[axes[k]];
        const double length = scales[k] * static_cast<double>(inputs);
        require(length >= 0.5 && length <= most_constants, "it makes an axis of size ", length);
        resized.push_back({axes[k], inputs,
                           whole_number(sizes.empty() ? static_cast<float>(length) : length + 0.5),
                           scales[k]});
    }
    return resized;
}

/// Where an output lies among the inputs.
inline double source_position(std::string_view rule, const resized_axis& axis, Index output) {
    const auto at = static_cast<double>(output);
    const auto inputs = static_cast<double>(axis.inputs);
    const auto outputs = static_cast<double>(axis.outputs);
    if (rule == "asymmetric") {
        return at / axis.scale;
    }
    if (outputs == 1 && (rule == "align_corners" || rule == "pytorch_half_pixel")) {
        return 0;
    }
    if (rule == "align_corners") {
        return at * (inputs - 1) / (outputs - 1);
    }
    const double centre = (at + 0.5) / axis.scale;
    return rule == "tf_half_pixel_for_nn"   ? centre
           : rule == "half_pixel_symmetric" ? centre - 0.5 + (inputs - outputs / axis.scale) / 2
                                            : centre - 0.5;
}

inline index_list nearest_places(const call& c, std::string_view rule, const resized_axis& axis) {
    const std::string_view rounding =
        is_early_resize(c)
            ? (axis.scale < 1 ? "ceil" : "floor")
            : c.word("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
    index_list places(axis.outputs);
    for (Index to = 0; to < axis.outputs; ++to) {
        const double at = static_cast<float>(source_position(rule, axis, to)); // ties stay ties
        const double place = rounding == "floor"               ? std::floor(at)
                             : rounding == "ceil"              ? std::ceil(at)
                             : rounding == "round_prefer_ceil" ? std::floor(at + 0.5)
                                                               : std::ceil(at - 0.5);
        places[to] = std::clamp<Index>(whole_number(place), 0, axis.inputs - 1);
    }
    return places;
}

/// Keys' kernel with parameter a, at a distance d.
inline double cubic_weight(double d, double a) {
    return d <= 1  ? ((a + 2) * d - (a + 3)) * d * d + 1
           : d < 2 ? a * (((d - 5) * d + 8) * d - 4)
                   : 0;
}

inline std::vector<link> interpolating_links(const call& c, std::string_view rule,
                                             const resized_axis& axis, bool cubic) {
    const double squeeze = c.integer("antialias", 0) != 0 ? std::min(axis.scale, 1.0) : 1;
    const Index reach = whole_number(std::ceil((cubic ? 2 : 1) / squeeze));
    const double a = c.number("cubic_coeff_a", -0.75);
    const bool repeat_edges = c.integer("exclude_outside", 0) == 0;
    require_few_links(2 * reach * axis.outputs);
    std::vector<link> links;
    for (Index to = 0; to < axis.outputs; ++to) {
        const double at = source_position(rule, axis, to);
        const Index below = whole_number(std::floor(at));
        const std::size_t first = links.size();
        double sum = 0;
        for (Index from = below - reach + 1; from <= below + reach; ++from) {
            const double distance = squeeze * std::abs(static_cast<double>(from) - at);
            const double weight = cubic ? cubic_weight(distance, a) : std::max(1 - distance, 0.0);
            const auto place = static_cast<unit_index>(std::clamp<Index>(from, 0, axis.inputs - 1));
            if (weight != 0 && (repeat_edges || place == from)) {
                if (links.size() == first || links.back().from != place) {
                    links.push_back({static_cast<unit_index>(to), place, 0});
                }
                links.back().weight += weight;
                sum += weight;
            }
        }
        for (std::size_t k = first; k < links.size(); ++k) {
            links[k].weight /= sum;
        }
    }
    return links;
}

inline traced resize(call& c) {
    const std::string_view mode = c.word("mode", {"nearest", "linear", "bilinear", "cubic"});
    const std::string_view rule =
        is_early_resize(c) ? "asymmetric"
                           : c.word("coordinate_transformation_mode",
                                    {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                     "align_corners", "asymmetric", "tf_half_pixel_for_nn"});
    traced x = c[0];
    for (const resized_axis& axis : resized_axes(c)) {
        if (axis.scale != 1) {
            const tensor_shape shape = with_size(x.shape, axis.axis, axis.outputs);
            x = mode == "nearest" ? taken(x, axis.axis, nearest_places(c, rule, axis))
                                  : c.build.mix(x, shape,
                                                spread_links(x, axis.axis, axis.outputs,
                                                             interpolating_links(c, rule, axis,
                                                                                 mode == "cubic")));
        }
    }
    return x;
}

} // namespace jeffreys::detail::onnx
