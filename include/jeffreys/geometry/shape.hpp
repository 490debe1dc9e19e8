#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/widths.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <string>

namespace jeffreys {

enum class manifold_shape { curve, hyperball, intermediate, hyper_ribbon };

namespace detail {

/// The first width over the d-th.
inline double width_span(const manifold_widths& widths, Index dimension) {
    require(dimension > 0 && widths.widths.size() > 0, "a shape needs at least one width");
    const double last = widths.widths[std::min(dimension, widths.widths.size()) - 1];
    return last > 0 ? widths.widths[0] / last : infinity;
}

/// With this share of their variance outside the first d axes, outputs are far from flat.
inline constexpr double bent_variance = 0.25;

/// 0 if the radius is not known.
inline double variance_outside(const manifold_widths& widths, Index dimension) {
    const double inside = widths.widths.head(std::min(dimension, widths.widths.size())).norm();
    return widths.radius > inside ? 1 - std::pow(inside / widths.radius, 2) : 0;
}

} // namespace detail

/// Judges by the first `dimension` widths alone, as `judge_shape` does not. A hyperball has a ratio
/// under 1.5 and spans less than a factor of 10. A hyper-ribbon passes both marks, or spans a
/// factor of 100.
inline manifold_shape classify_shape(const manifold_widths& widths, Index dimension) {
    const double span = detail::width_span(widths, dimension);
    const bool steep = !widths.ratio || widths.ratio->value >= 1.5;
    if (std::min(dimension, widths.widths.size()) == 1) {
        return manifold_shape::curve;
    }
    if (span >= (steep ? 10 : 100)) {
        return manifold_shape::hyper_ribbon;
    }
    return steep || span >= 10 ? manifold_shape::intermediate : manifold_shape::hyperball;
}

/// The judgement, with its grounds, in a sentence.
inline std::string describe_shape(const manifold_widths& widths, Index dimension) {
    const manifold_shape shape = classify_shape(widths, dimension);
    if (shape == manifold_shape::curve) {
        return "This manifold is a curve: it has one width, and so is neither a hyperball nor a "
               "hyper-ribbon.";
    }
    if (!widths.ratio) {
        return "These samples are flat: a width is 0, the limit of a hyper-ribbon.";
    }
    if (const double outside = detail::variance_outside(widths, dimension);
        outside >= detail::bent_variance) {
        return detail::text("This manifold is bent: ", std::lround(100 * outside),
                            "% of its variance lies outside its first ", dimension,
                            " axes, so their widths do not tell its shape.");
    }
    const char* name = shape == manifold_shape::hyperball ? "is a hyperball"
                       : shape == manifold_shape::hyper_ribbon
                           ? "is a hyper-ribbon"
                           : "lies between a hyperball and a hyper-ribbon";
    return detail::text(std::setprecision(3), "This manifold ", name, ": on average each width is ",
                        widths.ratio->value, " times the next, and the first of ",
                        std::min(dimension, widths.widths.size()), " is ",
                        detail::width_span(widths, dimension), " times the last.");
}

} // namespace jeffreys
