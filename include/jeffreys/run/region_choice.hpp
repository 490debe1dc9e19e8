#pragma once

#include <jeffreys/core/any_region.hpp>

#include <optional>
#include <string>
#include <variant>

namespace jeffreys {

/// A region, or words for one: "box:LO,HI" (or a pair for each coordinate), "ball:RADIUS",
/// "gaussian:SD", "codes:SHARE" or "unbounded". No words leave the choice to the job.
using region_choice = std::variant<std::string, any_region>;

namespace detail {

bool needs_codes(const region_choice& choice);

/// `source_of_codes` is the advice for when the choice needs codes and there are none.
std::optional<any_region> given_region(const region_choice& choice, Index dimension,
                                       const matrix& codes, const char* source_of_codes);

/// The model's box, the ellipsoid of 99% of its codes, or the ball of 99% of a standard normal.
any_region default_region(Index dimension, const std::optional<box>& bounds, const matrix& codes);

} // namespace detail

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/run/detail/region_choice.ipp>
#endif
