#pragma once

#include <jeffreys/core/linear_algebra.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace jeffreys::detail {

/// The log of the logistic density, which is the slope of a sigmoid.
inline double log_logistic(double z) {
    return -std::abs(z) - 2 * std::log1p(std::exp(-std::abs(z)));
}

/// Coordinates from d of the n hyperplanes z = W x + b: the basis S, as in the simplex method.
///
/// S is an auxiliary variable. With s the slope of a sigmoid at z, its law at x is that of volume
/// sampling, P(S | x) = det(s W)_S^2 / det((s W)' (s W)), so it prefers the planes closest to x.
class hyperplane_chart {
public:
    /// Draws the basis at a point whose heights above the planes are z.
    void draw(const matrix& normals, const vector& heights, random_stream& random) {
        const Index dimension = normals.cols();
        planes_ = normals.rows();
        basis_.resize(dimension);
        gram_.resize(dimension, dimension);
        scaled_.resize(dimension);
        set_slopes(heights);
        // An orthonormal basis of the columns of s W gives each plane its chance, given those
        // before.
        tableau_.resize(dimension, planes_ + dimension);
        auto span = tableau_.leftCols(planes_);
        span = normals.transpose() * slopes_.asDiagonal();
        for (Index k = 0; k < dimension; ++k) {
            for (Index twice = 0; twice < 2 * k; ++twice) {
                span.row(k) -= span.row(k).dot(span.row(twice % k)) * span.row(twice % k);
            }
            span.row(k).normalize();
        }
        for (Index k = 0; k < dimension; ++k) {
            basis_[k] = take_plane(span.bottomRows(dimension - k), random);
        }
        tableau_ << normals.transpose(), matrix::Identity(dimension, dimension);
        for (Index k = 0; k < dimension; ++k) {
            Index row = 0;
            tableau_.col(basis_[k]).tail(dimension - k).cwiseAbs().maxCoeff(&row);
            tableau_.row(k).swap(tableau_.row(k + row));
            exchange(k, basis_[k]);
        }
    }

    Index plane(Index k) const { return basis_[k]; }

    /// Along edge k, the height above plane(k) grows at rate 1 and the rest of the basis stays.
    auto height_rates(Index k) const { return tableau_.row(k).head(planes_); }
    auto direction(Index k) const { return tableau_.row(k).tail(tableau_.rows()); }

    /// Puts `plane` in place k of the basis.
    void exchange(Index k, Index plane) {
        tableau_.row(k) /= double{tableau_(k, plane)};
        for (Index other = 0; other < tableau_.rows(); ++other) {
            if (other != k) {
                tableau_.row(other) -= double{tableau_(other, plane)} * tableau_.row(k);
            }
        }
        basis_[k] = plane;
    }

    /// log P(S | x) = -log det(sum over planes of a a'), with a a plane's scaled row of the
    /// tableau.
    double log_probability(const vector& heights) {
        const Index dimension = tableau_.rows();
        set_slopes(heights);
        inverse_slopes_.resize(dimension);
        for (Index k = 0; k < dimension; ++k) {
            inverse_slopes_[k] = 1 / slopes_[basis_[k]];
        }
        gram_.setZero();
        for (Index j = 0; j < planes_; ++j) {
            scaled_ = slopes_[j] * tableau_.col(j).cwiseProduct(inverse_slopes_);
            if (scaled_.squaredNorm() > 1e-15) { // the sum is at least the identity
                for (Index k = 0; k < dimension; ++k) {
                    gram_.row(k).head(k + 1) += scaled_[k] * scaled_.head(k + 1).transpose();
                }
            }
        }
        return factor_cholesky(gram_) ? -2 * gram_.diagonal().array().log().sum() : -infinity;
    }

private:
    /// The floor keeps the linear algebra well within double precision. Any positive s is exact.
    void set_slopes(const vector& heights) {
        slopes_ = (-heights.array().abs().min(25)).exp();
        slopes_.array() /= (1 + slopes_.array()).square();
    }

    /// Draws a column by its squared length, and reflects the rows so that only the first sees it.
    Index take_plane(matrix_ref span, random_stream& random) {
        chances_.setZero(planes_);
        for (Index k = 0; k < span.rows(); ++k) {
            chances_ += span.row(k).cwiseAbs2().transpose();
        }
        Index plane = 0;
        for (double left = random.uniform() * chances_.sum();
             plane + 1 < planes_ && (left -= chances_[plane]) > 0;) {
            ++plane;
        }
        auto mirror = scaled_.head(span.rows());
        mirror = span.col(plane);
        mirror[0] += std::copysign(mirror.norm(), mirror[0]);
        mirror.normalize();
        chances_.setZero();
        for (Index k = 0; k < span.rows(); ++k) {
            chances_ += mirror[k] * span.row(k).transpose();
        }
        for (Index k = 1; k < span.rows(); ++k) {
            span.row(k) -= 2 * mirror[k] * chances_.transpose();
            span(k, plane) = 0;
        }
        return plane;
    }

    Index planes_ = 0;
    std::vector<Index> basis_;
    matrix tableau_; // d by (n + d): how the heights and the point change along each edge
    matrix gram_;
    vector slopes_;
    vector inverse_slopes_;
    vector chances_;
    vector scaled_;
};

} // namespace jeffreys::detail
