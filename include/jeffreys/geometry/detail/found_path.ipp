#pragma once

#include <jeffreys/geometry/detail/paths/traced_path.hpp>
#include <jeffreys/geometry/found_path.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys {

JEFFREYS_INLINE std::string to_string(path_verdict verdict) {
    switch (verdict) {
    case path_verdict::settled:
        return "settled";
    case path_verdict::too_few_knots:
        return "too few knots: allow more, or a larger tolerance, unless the manifold folds back "
               "on itself here";
    case path_verdict::still_shortening:
        return "still shortening when the iterations ran out: give a smaller region or a larger "
               "tolerance";
    case path_verdict::model_failure:
        return "the decoder fails or jumps on the way: give a region in which it works";
    case path_verdict::beaten:
        break;
    }
    return "the way through a third point is shorter: give more starts";
}

JEFFREYS_INLINE matrix shortest_path::evenly_spaced(Index count) const {
    detail::require(count >= 2, "a path has two ends; ask for 2 or more points, not ", count);
    const bool by_length = length() > 0 && length() < infinity;
    const vector along =
        by_length ? vector(lengths / length()) : vector(vector::LinSpaced(knots.rows(), 0, 1));
    matrix points(count, knots.cols());
    points.row(0) = knots.row(0);
    for (Index i = 1; i + 1 < count; ++i) {
        points.row(i) = detail::point_along(
            knots, along, static_cast<double>(i) / static_cast<double>(count - 1));
    }
    points.row(count - 1) = knots.row(knots.rows() - 1);
    return points;
}

JEFFREYS_INLINE matrix shortest_path::padded(Index count) const {
    const Index pieces = knots.rows() - 1;
    const Index extra = std::max<Index>(count - knots.rows(), 0);
    const bool by_length = length() > 0 && length() < infinity;
    const auto place = [&](Index knot) {
        const double share = by_length ? lengths[knot] / length()
                                       : static_cast<double>(knot) / static_cast<double>(pieces);
        return knot + std::lround(share * static_cast<double>(extra));
    };
    matrix points(knots.rows() + extra, knots.cols());
    for (Index i = 0; i < pieces; ++i) {
        const Index parts = place(i + 1) - place(i);
        points.middleRows(place(i), parts + 1) = detail::subdivided(knots.middleRows(i, 2), parts);
    }
    return points;
}

} // namespace jeffreys
