#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/detail/memory_limit.hpp>
#include <jeffreys/geometry/curvature.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys {
namespace detail {

/// The place of entry (i, j), j <= i, in a packed triangle.
constexpr Index in_triangle(Index i, Index j) { return i * (i + 1) / 2 + j; }

} // namespace detail

JEFFREYS_INLINE curvature::curvature(const any_decoder& map, const vector_view& point) {
    using detail::in_triangle;
    const Index d = map.input_size();
    detail::require_inputs(map, point.size());
    detail::require(map.smooth(), "curvature needs a smooth decoder, and this one has kinks, such "
                                  "as a ReLU's, where all of its bending may lie");
    const double bytes = 8 * static_cast<double>(in_triangle(d, 0) * map.output_size());
    detail::require(bytes < 0x1p26 || bytes < detail::memory_limit(1), "the curvature of ", d,
                    " inputs and ", map.output_size(), " outputs needs ", bytes / 1e9,
                    " GB, which is more than there is");
    matrix tangents = map.linearize(point).jacobian.transpose();
    const matrix lower = detail::factor_rows(tangents);
    // A tangent that the others nearly span divides the errors by the square of what is left of it.
    const double least = 30 * std::sqrt(std::max(map.jacobian_accuracy(), 1e-16));
    for (Index i = 0; i < d; ++i) {
        detail::require(lower(i, i) > least * lower.row(i).norm() && lower(i, i) < infinity,
                        "the metric is degenerate or not finite at this point, so it has no "
                        "curvature that can be trusted; take a point further inside");
    }
    to_frame_ = lower.transpose();
    const matrix axes = detail::invert_lower(lower);
    const auto bend = [&](const vector& direction) {
        detail::interruption_point();
        vector second = map.second_derivative(point, direction);
        detail::remove_parts(tangents, second);
        detail::remove_parts(tangents, second);
        return second;
    };
    form_.resize(in_triangle(d, 0), map.output_size());
    for (Index i = 0; i < d; ++i) {
        form_.row(in_triangle(i, i)) = bend(axes.row(i));
        for (Index j = 0; j < i; ++j) {
            form_.row(in_triangle(i, j)) = bend(axes.row(i) + axes.row(j));
            form_.row(in_triangle(i, j)) =
                0.5 * (form_.row(in_triangle(i, j)) - form_.row(in_triangle(i, i)) -
                       form_.row(in_triangle(j, j)));
        }
    }
    detail::require(form_.allFinite(), "the second derivatives are not finite at this point; take "
                                       "a point further inside");
}

JEFFREYS_INLINE vector curvature::in_frame(const vector_view& direction) const {
    detail::require(direction.size() == to_frame_.cols() && direction.allFinite(),
                    "a direction needs ", to_frame_.cols(), " finite coordinates");
    return to_frame_.lazyProduct(direction);
}

JEFFREYS_INLINE vector curvature::form_in_frame(const vector& a, const vector& b) const {
    vector sum = vector::Zero(form_.cols());
    for (Index i = 0; i < a.size(); ++i) {
        for (Index j = 0; j <= i; ++j) {
            detail::add_scaled(sum.data(), a[i] * b[j] + (j < i ? a[j] * b[i] : 0),
                               &form_(detail::in_triangle(i, j), 0), sum.size());
        }
    }
    return sum;
}

JEFFREYS_INLINE vector curvature::second_fundamental_form(const vector_view& u,
                                                          const vector_view& v) const {
    return form_in_frame(in_frame(u), in_frame(v));
}

JEFFREYS_INLINE double curvature::normal(const vector_view& u) const {
    const vector a = in_frame(u);
    detail::require(a.norm() > 0, "the direction of a normal curvature must not be 0");
    return form_in_frame(a, a).norm() / a.squaredNorm();
}

JEFFREYS_INLINE double curvature::sectional(const vector_view& u, const vector_view& v) const {
    matrix plane(2, to_frame_.cols());
    plane.row(0) = in_frame(u);
    plane.row(1) = in_frame(v);
    const matrix lower = detail::factor_rows(plane);
    detail::require(lower(1, 1) > 1e-12 * lower.row(1).norm(),
                    "the two directions of a sectional curvature must span a plane");
    const vector a = plane.row(0);
    const vector b = plane.row(1);
    return form_in_frame(a, a).dot(form_in_frame(b, b)) - form_in_frame(a, b).squaredNorm();
}

JEFFREYS_INLINE double curvature::scalar() const {
    using detail::in_triangle;
    double sum = 0;
    for (Index i = 0; i < to_frame_.cols(); ++i) {
        for (Index j = 0; j < i; ++j) {
            sum += form_.row(in_triangle(i, i)).dot(form_.row(in_triangle(j, j))) -
                   form_.row(in_triangle(i, j)).squaredNorm();
        }
    }
    return 2 * sum;
}

JEFFREYS_INLINE vector curvature::mean() const {
    vector sum = vector::Zero(form_.cols());
    for (Index i = 0; i < to_frame_.cols(); ++i) {
        detail::add_scaled(sum.data(), 1 / static_cast<double>(to_frame_.cols()),
                           &form_(detail::in_triangle(i, i), 0), sum.size());
    }
    return sum;
}

} // namespace jeffreys
