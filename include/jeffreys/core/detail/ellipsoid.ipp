#pragma once

#include <jeffreys/core/detail/ellipsoid_cut.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/ellipsoid.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace jeffreys {

JEFFREYS_INLINE ellipsoid::ellipsoid(vector centre, matrix shape)
    : centre_(std::move(centre)), shape_(std::move(shape)) {
    detail::require(dimension() > 0 && shape_.rows() == dimension() && shape_.cols() == dimension(),
                    "an ellipsoid has a centre of size ", dimension(), " and a shape of ",
                    shape_.rows(), " by ", shape_.cols(), "; they must agree");
    factor_ = shape_;
    detail::require(centre_.allFinite() && detail::factor_cholesky(factor_),
                    "an ellipsoid needs a finite centre and a positive definite shape");
    whitening_ = detail::invert_lower(factor_);
}

JEFFREYS_INLINE ellipsoid ellipsoid::cut_to(const box& sides) const {
    detail::require(sides.dimension() == dimension(), "a box of ", sides.dimension(),
                    " dimensions cannot cut an ellipsoid of ", dimension());
    const vector reach = shape_.diagonal().cwiseSqrt();
    const bool whole = sides(centre_ - reach) == 0 && sides(centre_ + reach) == 0;
    ellipsoid part = *this;
    part.cut_ =
        whole ? nullptr : std::make_shared<const detail::ellipsoid_cut>(centre_, factor_, sides);
    return part;
}

JEFFREYS_INLINE std::optional<box> ellipsoid::bounds() const {
    return cut_ ? std::optional(cut_->bounds) : std::nullopt;
}

JEFFREYS_INLINE double ellipsoid::log_volume_error() const {
    return cut_ ? cut_->log_share.error : 0;
}

JEFFREYS_INLINE double ellipsoid::log_volume() const {
    const double half = 0.5 * static_cast<double>(dimension());
    return half * std::log(std::numbers::pi) - std::lgamma(half + 1) +
           factor_.diagonal().array().log().sum() + (cut_ ? cut_->log_share.value : 0);
}

JEFFREYS_INLINE double ellipsoid::squared_distance(const vector_view& point) const {
    double sum = 0;
    for (Index i = 0; i < dimension(); ++i) {
        const double coordinate = whitening_.row(i).dot(point - centre_);
        sum += coordinate * coordinate;
    }
    return sum;
}

JEFFREYS_INLINE double ellipsoid::operator()(const vector_view& point) const {
    return !(squared_distance(point) <= 1) ? -infinity : cut_ ? cut_->bounds(point) : 0;
}

JEFFREYS_INLINE double ellipsoid::value_and_gradient(const vector_view& point,
                                                     vector_ref gradient) const {
    gradient.setZero();
    return (*this)(point);
}

JEFFREYS_INLINE double ellipsoid::next_wall(const vector_view& point, const vector_view& velocity,
                                            vector_ref normal) const {
    // The larger root of a t^2 + 2 b t + c = 0, which is |u + t w|^2 = 1 after whitening.
    double a = 0;
    double b = 0;
    double c = -1;
    for (Index i = 0; i < dimension(); ++i) {
        const double u = whitening_.row(i).dot(point - centre_);
        const double w = whitening_.row(i).dot(velocity);
        a += w * w;
        b += u * w;
        c += u * u;
    }
    normal.setZero();
    if (a == 0) {
        return infinity;
    }
    const double root = std::sqrt(std::max(b * b - a * c, 0.0));
    const double time = std::max(b > 0 ? -c / (b + root) : (root - b) / a, 0.0);
    if (cut_) {
        if (const double sooner = cut_->bounds.next_wall(point, velocity, normal); sooner < time) {
            return sooner;
        }
        normal.setZero();
    }
    for (Index i = 0; i < dimension(); ++i) {
        normal += whitening_.row(i).dot(point + time * velocity - centre_) *
                  whitening_.row(i).transpose();
    }
    return time;
}

JEFFREYS_INLINE vector ellipsoid::draw(random_stream& random) const {
    if (cut_) { // rounding must not take it out of the box
        const vector point = centre_ + factor_.lazyProduct(cut_->draw(random));
        return point.cwiseMax(cut_->bounds.lower()).cwiseMin(cut_->bounds.upper());
    }
    const vector direction = random.normals(dimension(), 1).normalized();
    const double radius = std::pow(random.uniform(), 1 / static_cast<double>(dimension()));
    return centre_ + radius * factor_.lazyProduct(direction);
}

JEFFREYS_INLINE std::string ellipsoid::description() const {
    const std::string cut = cut_ ? ", cut to " + cut_->bounds.description() : "";
    if (centre_.isZero(0) && shape_ == shape_(0, 0) * matrix::Identity(dimension(), dimension())) {
        return detail::text("the ball of radius ", factor_(0, 0), cut);
    }
    return detail::text("an ellipsoid with a root-mean-square semi-axis of ",
                        std::sqrt(shape_.diagonal().mean()), cut);
}

JEFFREYS_INLINE ellipsoid ball(Index dimension, double radius) {
    detail::require(dimension > 0 && radius > 0 && std::isfinite(radius), "a ball of radius ",
                    radius, " in ", dimension, " dimensions; both must be positive and finite");
    return {vector::Zero(dimension), radius * radius * matrix::Identity(dimension, dimension)};
}

JEFFREYS_INLINE ellipsoid ellipsoid_holding(const matrix_view& points, double share) {
    detail::require(share > 0 && share <= 1, "the share of points in the region is ", share,
                    "; give a number above 0 and at most 1");
    const vector mean = points.colwise().mean();
    const matrix spread = detail::covariance(points);
    matrix factor = spread;
    detail::require(points.rows() > points.cols() && detail::factor_cholesky(factor), "the ",
                    points.rows(), " points do not span their ", points.cols(),
                    " dimensions, so no ellipsoid fits them; give more points or another region");
    const ellipsoid unit(mean, spread);
    vector distances(points.rows());
    for (Index i = 0; i < points.rows(); ++i) {
        distances[i] = unit.squared_distance(points.row(i));
    }
    const auto last = static_cast<Index>(std::ceil(share * static_cast<double>(points.rows()))) - 1;
    std::nth_element(distances.begin(), distances.begin() + last, distances.end());
    constexpr double margin = 1 + 1e-9; // keeps the last point inside, despite rounding
    return {mean, margin * distances[last] * spread};
}

} // namespace jeffreys
