#pragma once

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

#include <cstdint>
#include <set>
#include <vector>

namespace jeffreys {

/// Where a corner lies along an infinite side.
inline constexpr double far_corner = 1e6;

/// The corners of a box, one a row: all of them, or `limit` different ones drawn at random.
inline matrix corners(const box& area, Index limit = 10'000, std::uint64_t seed = 0) {
    detail::require(limit > 0, limit, " corners were asked for; give 1 or more");
    const Index dimension = area.dimension();
    const bool all = dimension < 62 && (Index{1} << dimension) <= limit;
    matrix points(all ? Index{1} << dimension : limit, dimension);
    const vector lower = area.lower().array().isFinite().select(area.lower(), -far_corner);
    const vector upper = area.upper().array().isFinite().select(area.upper(), far_corner);
    random_stream random(seed);
    std::set<std::vector<bool>> seen;
    for (Index row = 0; row < points.rows();) {
        std::vector<bool> sides;
        for (Index i = 0; i < dimension; ++i) {
            sides.push_back((all ? (row >> i) & 1 : random.below(2)) == 1);
            points(row, i) = sides.back() ? upper[i] : lower[i];
        }
        row += seen.insert(sides).second ? 1 : 0;
    }
    return points;
}

} // namespace jeffreys
