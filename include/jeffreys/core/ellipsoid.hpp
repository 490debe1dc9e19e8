#pragma once

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

#include <memory>
#include <optional>
#include <string>

namespace jeffreys {
namespace detail {

class ellipsoid_cut;

} // namespace detail

/// The region (x - centre)' shape^-1 (x - centre) <= 1, for a positive definite `shape`.
class ellipsoid {
public:
    ellipsoid(vector centre, matrix shape);

    Index dimension() const { return centre_.size(); }
    const vector& centre() const { return centre_; }
    const matrix& shape() const { return shape_; }

    /// The part of the whole ellipsoid that lies in a box. Its volume is a Monte Carlo estimate.
    ellipsoid cut_to(const box& sides) const;

    /// The box that it is cut to, unless that takes nothing away.
    std::optional<box> bounds() const;

    double log_volume() const;
    double log_volume_error() const;

    /// 0 at the centre and 1 on the surface.
    double squared_distance(const vector_view& point) const;

    double operator()(const vector_view& point) const;

    double value_and_gradient(const vector_view& point, vector_ref gradient) const;

    double next_wall(const vector_view& point, const vector_view& velocity,
                     vector_ref normal) const;

    /// A uniform point.
    vector draw(random_stream& random) const;

    std::string description() const;

private:
    vector centre_;
    matrix shape_;
    matrix factor_;    // L, with shape = L L'
    matrix whitening_; // L^-1
    std::shared_ptr<const detail::ellipsoid_cut> cut_;
};

static_assert(region<ellipsoid>);

/// The region |x| <= radius.
ellipsoid ball(Index dimension, double radius);

/// The ellipsoid of the points' mean and covariance that holds `share` of them.
ellipsoid ellipsoid_holding(const matrix_view& points, double share);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/core/detail/ellipsoid.ipp>
#endif
