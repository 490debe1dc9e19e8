#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <span>

namespace jeffreys {

/// A coordinate on a circle, such as an angle. It is stored in [lower, upper).
struct period {
    Index coordinate;
    double lower;
    double upper;

    double length() const { return upper - lower; }
};

namespace detail {

inline void check_periods(std::span<const period> periods, Index dimension) {
    for (const period& p : periods) {
        require(p.coordinate >= 0 && p.coordinate < dimension, "periodic coordinate ", p.coordinate,
                " does not exist; the density has coordinates 0 to ", dimension - 1);
        require(p.lower < p.upper && std::isfinite(p.length()), "periodic coordinate ",
                p.coordinate, " runs from ", p.lower, " to ", p.upper,
                "; give finite bounds, the lower first");
        require(std::ranges::count(periods, p.coordinate, &period::coordinate) == 1, "coordinate ",
                p.coordinate, " has two periods; give it one");
    }
}

inline void wrap(std::span<const period> periods, vector_ref point) {
    for (const period& p : periods) {
        double& x = point[p.coordinate];
        x -= p.length() * std::floor((x - p.lower) / p.length());
        x = x < p.lower || x >= p.upper ? p.lower : x; // rounding can land on either end
    }
}

/// Makes a difference of two points the shortest one.
inline void take_nearest_image(std::span<const period> periods, vector_ref difference) {
    for (const period& p : periods) {
        difference[p.coordinate] = std::remainder(difference[p.coordinate], p.length());
    }
}

} // namespace detail
} // namespace jeffreys
