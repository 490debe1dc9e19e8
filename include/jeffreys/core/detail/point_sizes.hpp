#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

namespace jeffreys::detail {

inline void require_point_size(Index given, Index inputs) {
    require(given == inputs, "a point has ", given, " coordinates, but the decoder takes ", inputs,
            "; give one point a row");
}

inline void require_enough_outputs(Index inputs, Index outputs) {
    require(outputs >= inputs, "the decoder has fewer outputs (", outputs, ") than inputs (",
            inputs,
            "), so its volume is zero everywhere; add outputs or fix some inputs, and check that "
            "this is not the encoder");
}

} // namespace jeffreys::detail
