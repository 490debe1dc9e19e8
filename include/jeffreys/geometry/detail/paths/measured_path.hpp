#pragma once

#include <jeffreys/geometry/detail/paths/traced_path.hpp>
#include <jeffreys/geometry/found_path.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace jeffreys::detail {

/// The share of a path's length that may lie between two decoded points, for a length to count. A
/// fold near a knot is cut alike by a piece's chord and by its parts, so only fine parts show it.
inline double finest_part(const chords& map, double tolerance) {
    return map.smooth() ? 1.0 / 256 : tolerance / 2;
}

/// The path with these `sizes` of chords, not yet settled. Its error is how far it is above
/// `bound`.
inline shortest_path extrapolated(matrix knots, const traced_path& trace, const vector& sizes,
                                  double bound) {
    shortest_path path{std::move(knots), vector::Zero(sizes.size() + 1)};
    for (Index i = 0; i < sizes.size(); ++i) {
        path.lengths[i + 1] = path.lengths[i] + trace.length_of(i) + trace.missed(i, sizes[i]);
    }
    const bool failed = trace.jumps || !std::isfinite(path.length() - bound);
    path.verdict = failed ? path_verdict::model_failure : path_verdict::still_shortening;
    path.error = failed ? infinity : std::max(path.length() - bound, 0.0);
    return path;
}

/// A path as it is, after `map.begin`.
inline shortest_path measured(chords& map, matrix knots, double tolerance, Index most_knots) {
    const double longest = traced_path::usual_parts * finest_part(map, tolerance);
    while (true) {
        const traced_path trace(map, knots, tolerance);
        if (map.resolve(trace.length() / static_cast<double>(trace.pieces()), tolerance)) {
            continue;
        }
        const vector sizes = map.lengths(knots);
        shortest_path path = extrapolated(knots, trace, sizes, sizes.sum());
        if (path.verdict == path_verdict::model_failure) {
            return path;
        }
        if (path.error <= tolerance * path.length() &&
            sizes.maxCoeff() <= longest * path.length()) {
            path.verdict = path_verdict::settled;
            return path;
        }
        knots =
            trace.refined_mesh(sizes, tolerance * path.length() / 4, most_knots - 1, 0.9 * longest)
                .knots;
        if (knots.rows() == path.knots.rows()) {
            path.verdict = path_verdict::too_few_knots;
            return path;
        }
    }
}

} // namespace jeffreys::detail
