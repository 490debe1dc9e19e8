#pragma once

#include <jeffreys/core/detail/linear_algebra.hpp>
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
    /// Of the layer sigmoid(z), at a point whose heights above the planes are z. It leaves an
    /// orthonormal basis of the columns of s W in the tableau.
    double log_volume(const matrix& normals, const vector& heights) {
        const Index dimension = normals.cols();
        planes_ = normals.rows();
        basis_.resize(dimension);
        gram_.resize(dimension, dimension);
        few_.resize(dimension, dimension);
        scaled_.resize(dimension, planes_);
        slopes_.resize(planes_ + dimension);
        set_slopes(heights);
        tableau_.resize(dimension, planes_ + dimension);
        auto span = tableau_.leftCols(planes_);
        span = normals.transpose() * slopes_.head(planes_).asDiagonal();
        double sum = 0;
        for (Index k = 0; k < dimension; ++k) {
            remove_parts(span.topRows(k), span.row(k));
            const double length = remove_parts(span.topRows(k), span.row(k));
            span.row(k) /= length;
            sum += std::log(length);
        }
        return sum;
    }

    /// Draws the basis at a point with these heights.
    void draw(const matrix& normals, const vector& heights, random_stream& random) {
        const Index dimension = normals.cols();
        log_volume(normals, heights); // its basis gives each plane its chance, given those before
        auto span = tableau_.leftCols(planes_);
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

    /// log P(S | x) for the basis that exchange(k, plane) would give, at a point with these
    /// heights. It is -log det(I + B B'), where B has a row of the scaled tableau for each plane
    /// outside S.
    double log_probability(const vector& heights, Index k, Index plane) {
        const Index dimension = tableau_.rows();
        set_slopes(heights);
        for (Index row = 0; row < dimension; ++row) {
            slopes_[planes_ + row] = slopes_[row == k ? plane : basis_[row]];
        }
        for (Index row = 0; row < dimension; ++row) {
            slopes_[row == k ? plane : basis_[row]] = 0;
        }
        const auto pivot = tableau_.row(k).head(planes_);
        for (Index row = 0; row < dimension; ++row) {
            const double share = (tableau_(row, plane) - (row == k ? 1 : 0)) / pivot[plane];
            scaled_.row(row) = (tableau_.row(row).head(planes_) - share * pivot)
                                   .cwiseProduct(slopes_.head(planes_).transpose()) *
                               (1 / slopes_[planes_ + row]);
        }
        sum_squares(scaled_);
        Index near = 0; // far out, all but a few planes add less than rounding
        for (Index j = 0; j < planes_; ++j) {
            if (chances_[j] > 1e-12) {
                scaled_.col(near++) = scaled_.col(j);
            }
        }
        if (near >= dimension) {
            return -log_det_with_identity(scaled_.leftCols(near));
        }
        few_.topRows(near) = scaled_.leftCols(near).transpose();
        return -log_det_with_identity(few_.topRows(near));
    }

private:
    /// The floor keeps the linear algebra well within double precision. Any positive s is exact.
    void set_slopes(const vector& heights) {
        auto slopes = slopes_.head(planes_).array();
        slopes = (-heights.array().abs().min(25)).exp();
        slopes /= (1 + slopes).square();
    }

    void sum_squares(const matrix_view& rows) {
        chances_.setZero(planes_);
        for (Index k = 0; k < rows.rows(); ++k) {
            chances_ += rows.row(k).cwiseAbs2().transpose();
        }
    }

    double log_det_with_identity(const matrix_view& rows) {
        auto gram = gram_.topLeftCorner(rows.rows(), rows.rows());
        for (Index i = 0; i < rows.rows(); ++i) {
            for (Index j = 0; j <= i; ++j) {
                gram(j, i) = rows.row(i).dot(rows.row(j)) + (i == j ? 1 : 0);
            }
        }
        if (!reduce_by_cholesky(span_of(gram_), rows.rows(), rows.rows())) {
            return infinity;
        }
        double sum = 0;
        for (Index i = 0; i < rows.rows(); ++i) {
            sum += 2 * std::log(gram(i, i));
        }
        return sum;
    }

    /// Draws a column by its squared length, and reflects the rows so that only the first sees it.
    Index take_plane(matrix_ref span, random_stream& random) {
        sum_squares(span);
        Index plane = 0;
        for (double left = random.uniform() * chances_.sum();
             plane + 1 < planes_ && (left -= chances_[plane]) > 0;) {
            ++plane;
        }
        auto mirror = gram_.row(0).head(span.rows()).transpose();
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
    matrix scaled_;
    matrix few_;
    vector slopes_; // of each plane, then of each member of the basis
    vector chances_;
};

} // namespace jeffreys::detail
