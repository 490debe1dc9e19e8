#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <utility>

namespace jeffreys {

/// Rows of a matrix as a sample source: `walkers` rows to a step.
class point_set {
public:
    explicit point_set(matrix points, Index walkers = 1)
        : points_(std::move(points)), walkers_(walkers) {
        detail::require(walkers > 0 && points_.rows() % walkers == 0, points_.rows(),
                        " points are not whole steps of ", walkers, " walkers");
    }

    Index steps() const { return points_.rows() / walkers_; }
    Index walkers() const { return walkers_; }
    Index dimension() const { return points_.cols(); }
    const matrix& points() const { return points_; }

    matrix read_steps(Index first, Index count) const {
        return points_.middleRows(first * walkers_, count * walkers_);
    }

private:
    matrix points_;
    Index walkers_;
};

static_assert(sample_source<point_set>);

} // namespace jeffreys
