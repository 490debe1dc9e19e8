#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/linear_algebra.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <utility>

namespace jeffreys {

/// The region (x - centre)' shape^-1 (x - centre) <= 1, for a positive definite `shape`.
class ellipsoid {
public:
    ellipsoid(vector centre, matrix shape) : centre_(std::move(centre)), shape_(std::move(shape)) {
        detail::require(dimension() > 0 && shape_.rows() == dimension() &&
                            shape_.cols() == dimension(),
                        "an ellipsoid has a centre of size ", dimension(), " and a shape of ",
                        shape_.rows(), " by ", shape_.cols(), "; they must agree");
        factor_ = shape_;
        detail::require(centre_.allFinite() && detail::factor_cholesky(factor_),
                        "an ellipsoid needs a finite centre and a positive definite shape");
        whitening_ = detail::invert_lower(factor_);
    }

    Index dimension() const { return centre_.size(); }
    const vector& centre() const { return centre_; }
    const matrix& shape() const { return shape_; }

    double log_volume() const {
        const double half = 0.5 * static_cast<double>(dimension());
        return half * std::log(std::numbers::pi) - std::lgamma(half + 1) +
               factor_.diagonal().array().log().sum();
    }

    /// 0 at the centre and 1 on the surface.
    double squared_distance(const vector_view& point) const {
        double sum = 0;
        for (Index i = 0; i < dimension(); ++i) {
            const double coordinate = whitening_.row(i).dot(point - centre_);
            sum += coordinate * coordinate;
        }
        return sum;
    }

    double operator()(const vector_view& point) const {
        return squared_distance(point) <= 1 ? 0 : -infinity;
    }

    double value_and_gradient(const vector_view& point, vector_ref gradient) const {
        gradient.setZero();
        return (*this)(point);
    }

    double next_wall(const vector_view& point, const vector_view& velocity,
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

    /// A uniform point.
    vector draw(random_stream& random) const {
        const vector direction = random.normals(dimension(), 1).normalized();
        const double radius = std::pow(random.uniform(), 1 / static_cast<double>(dimension()));
        return centre_ + radius * factor_.lazyProduct(direction);
    }

    std::string description() const {
        if (centre_.isZero(0) &&
            shape_ == shape_(0, 0) * matrix::Identity(dimension(), dimension())) {
            return detail::text("the ball of radius ", factor_(0, 0));
        }
        return detail::text("an ellipsoid with a root-mean-square semi-axis of ",
                            std::sqrt(shape_.diagonal().mean()));
    }

private:
    vector centre_;
    matrix shape_;
    matrix factor_;    // L, with shape = L L'
    matrix whitening_; // L^-1
};

static_assert(region<ellipsoid>);

/// The region |x| <= radius.
inline ellipsoid ball(Index dimension, double radius) {
    detail::require(dimension > 0 && radius > 0 && std::isfinite(radius), "a ball of radius ",
                    radius, " in ", dimension, " dimensions; both must be positive and finite");
    return {vector::Zero(dimension), radius * radius * matrix::Identity(dimension, dimension)};
}

/// The ellipsoid of the points' mean and covariance that holds `share` of them.
inline ellipsoid ellipsoid_holding(const matrix_view& points, double share) {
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
