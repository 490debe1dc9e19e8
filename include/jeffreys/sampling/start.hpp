#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/constraints.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/failures.hpp>
#include <jeffreys/sampling/ladders.hpp>
#include <jeffreys/sampling/state.hpp>

#include <cstdint>

namespace jeffreys {

/// Starting points drawn from a region, one a row.
template <region Region>
matrix draw_start(const Region& area, Index count, std::uint64_t seed) {
    detail::require(count > 0, count, " starting points were asked for; give 1 or more");
    random_stream random(seed, ~std::uint64_t{0}); // a stream that no step uses
    matrix points(count, area.dimension());
    for (Index row = 0; row < count; ++row) {
        points.row(row) = area.draw(random);
    }
    return points;
}

/// Starting points whose free coordinates are standard normals.
inline matrix draw_start(const constraints& rules, Index count, std::uint64_t seed) {
    detail::require(count > 0, count, " starting points were asked for; give 1 or more");
    const matrix free =
        random_stream(seed, ~std::uint64_t{0}).normals(count, rules.free_dimension());
    matrix points(count, rules.dimension());
    for (Index row = 0; row < count; ++row) {
        rules.constrain(free.row(row), points.row(row));
    }
    return points;
}

} // namespace jeffreys
