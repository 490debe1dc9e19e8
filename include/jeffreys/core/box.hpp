#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

#include <string>

namespace jeffreys {

/// The region lower <= x <= upper. A bound may be infinite.
class box {
public:
    box(vector lower, vector upper);

    box(Index dimension, double lower, double upper);

    Index dimension() const { return lower_.size(); }
    const vector& lower() const { return lower_; }
    const vector& upper() const { return upper_; }
    double log_volume() const;

    double operator()(const vector_view& point) const;

    double value_and_gradient(const vector_view& point, vector_ref gradient) const;

    double next_wall(const vector_view& point, const vector_view& velocity,
                     vector_ref normal) const;

    /// A uniform point. Along an infinite side, a point within a few units of the bound or of 0.
    vector draw(random_stream& random) const;

    std::string description() const;

private:
    vector lower_;
    vector upper_;
};

/// All of parameter space.
inline box unbounded(Index dimension) { return {dimension, -infinity, infinity}; }

static_assert(region<box>);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/core/detail/box.ipp>
#endif
