#pragma once

#include <jeffreys/core/types.hpp>

#include <cstdint>
#include <string>

namespace jeffreys {

enum class path_verdict : std::uint8_t {
    settled,          ///< No path nearby is shorter by more than the tolerance.
    too_few_knots,    ///< At `max_knots`, chords still cut the path's corners.
    still_shortening, ///< The iterations ran out.
    model_failure,    ///< The decoder throws, gives NaN or jumps, on the path or next to it.
    beaten,           ///< Of a matrix: the way through a third point is shorter.
};

/// The cause and the mend, in a few words.
std::string to_string(path_verdict verdict);

/// Straight pieces in the codes, which lie inside the region.
struct shortest_path {
    matrix knots;   ///< One a row, with both ends.
    vector lengths; ///< Along the manifold, from the first knot to each. NaN if no path was found.
    path_verdict verdict = path_verdict::settled;
    double error = 0; ///< The length less a lower bound for paths nearby. Infinite without one.
    bool meets_wall = false; ///< Between its ends, so that a larger region may hold a shorter one.

    double length() const { return lengths[lengths.size() - 1]; }
    bool settled() const { return verdict == path_verdict::settled; }

    /// `count` codes at equal distances along the path, as far as its knots tell. `measure_path`
    /// adds knots where the speed changes.
    matrix evenly_spaced(Index count) const;

    /// The knots, and codes between them to make `count` or more. They are still the same path.
    matrix padded(Index count) const;
};

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/geometry/detail/found_path.ipp>
#endif
