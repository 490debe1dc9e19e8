#pragma once

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

#include <array>
#include <string>

namespace jeffreys {

enum class shape_kind { none, curve, hyperball, hyper_ribbon, curled_sheet };

inline const char* to_string(shape_kind kind) {
    constexpr std::array names{"none", "curve", "hyperball", "hyper-ribbon", "curled sheet"};
    return names.at(static_cast<std::size_t>(kind));
}

struct headline_options {
    Index rank = 0;        ///< The manifold's dimension; 0 for as many as there are coordinates.
    Index pairs = 64;      ///< Of samples, for the detour. 0 leaves it out, as a fold calls for.
    Index shortened = 8;   ///< How many of them may get a shortest path, if the verdict needs that.
    Index max_knots = 512; ///< Of each such path.
};

/// What a manifold is like. docs/geometry/shape.md has the marks. NaN was not measured.
struct manifold_headline {
    shape_kind kind = shape_kind::none;
    std::string sentence{};
    double variance_outside = detail::not_a_number; ///< The share beyond the first `rank` axes.
    /// Summed over the pairs, the length of a path along the manifold over the distance through
    /// space. A shorter path may exist.
    estimate detour{detail::not_a_number, detail::not_a_number};
    /// A bound on the log of its volume, over that of a linear map with the same widths.
    double log_fullness = detail::not_a_number;
};

namespace detail {

manifold_headline find_headline(const any_decoder& map, const any_region& area,
                                const samples_view& samples, const manifold_widths& widths,
                                const headline_options& options, const executor_view& runner);

} // namespace detail

/// Tells a ball, a ribbon and a curled sheet apart, which widths alone cannot.
template <sample_source Source, executor Executor = serial_executor>
manifold_headline judge_shape(const any_decoder& map, const any_region& area, const Source& samples,
                              const manifold_widths& widths, const headline_options& options = {},
                              const Executor& runner = {}) {
    return detail::find_headline(map, area, samples, widths, options, runner);
}

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/geometry/detail/headline.ipp>
#endif
