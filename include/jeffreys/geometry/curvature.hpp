#pragma once

#include <jeffreys/core/types.hpp>
#include <jeffreys/model/any_decoder.hpp>

namespace jeffreys {

/// How the manifold bends at one code. Directions are in the code's coordinates, and no result
/// depends on those. It costs d (d + 1) / 2 second derivatives, and keeps as many outputs.
class curvature {
public:
    /// Refuses a decoder with kinks, and a point where the metric is degenerate.
    curvature(const any_decoder& map, const vector_view& point);

    /// II(u, v): the part of the outputs' second derivative that is normal to the manifold.
    vector second_fundamental_form(const vector_view& u, const vector_view& v) const;

    /// |II(u, u)| / |u|^2: one over the radius on which the geodesic along u bends in the outputs.
    double normal(const vector_view& u) const;

    /// Of the plane of u and v, by Gauss's equation. It is 1 / r^2 on a sphere of radius r.
    double sectional(const vector_view& u, const vector_view& v) const;

    /// The sum of the sectional curvatures over ordered pairs of perpendicular axes.
    double scalar() const;

    /// The mean of II(e, e) over perpendicular unit axes. Its length is 1 / r on that sphere.
    vector mean() const;

private:
    vector in_frame(const vector_view& direction) const;
    vector form_in_frame(const vector& a, const vector& b) const;

    matrix to_frame_; // R of J = Q R
    matrix form_;     // II(e_i, e_j) for j <= i, one a row
};

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/geometry/detail/curvature.ipp>
#endif
