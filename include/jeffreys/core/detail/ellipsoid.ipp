#pragma once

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

JEFFREYS_INLINE double ellipsoid::log_volume() const {
    const double half = 0.5 * static_cast<double>(dimension());
    return half * std::log(std::numbers::pi) - std::lgamma(half + 1) +
           factor_.diagonal().array().log().sum();
}

JEFFREYS_INLINE double ellipsoid::squared_distance(const vector_view& point) const {
    double sum = 0;
    for (Index i = 0; i < dimension(); ++i) {
        const double coordinate = whitening_.row(i).dot(point - centre_);
        sum += coordinate * coordinate;
    }
    return sum;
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
    for (Index i = 0; i < dimension(); ++i) {
        normal += whitening_.row(i).dot(point + time * velocity - centre_) *
                  whitening_.row(i).transpose();
    }
    return time;
}

JEFFREYS_INLINE vector ellipsoid::draw(random_stream& random) const {
    const vector direction = random.normals(dimension(), 1).normalized();
    const double radius = std::pow(random.uniform(), 1 / static_cast<double>(dimension()));
    return centre_ + radius * factor_.lazyProduct(direction);
}

JEFFREYS_INLINE std::string ellipsoid::description() const {
    if (centre_.isZero(0) && shape_ == shape_(0, 0) * matrix::Identity(dimension(), dimension())) {
        return detail::text("the ball of radius ", factor_(0, 0));
    }
    return detail::text("an ellipsoid with a root-mean-square semi-axis of ",
                        std::sqrt(shape_.diagonal().mean()));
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
