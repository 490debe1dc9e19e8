#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>

#include <cmath>
#include <utility>

namespace jeffreys::detail {

/// A view of a mixture of normal densities. A part is a row: its weight, the log of its peak, its
/// mean, and the inverse W of its covariance's Cholesky factor.
class normal_mixture {
public:
    normal_mixture(const matrix& parts, Index dimension) : parts_(parts), size_(dimension) {}

    static Index columns(Index dimension) { return 2 + dimension * (dimension + 1); }

    /// Up to a constant. Leaves each part's share of the density in `shares`.
    double log_density(const double* point, vector& shares) const {
        shares.resize(parts_.rows());
        for (Index k = 0; k < parts_.rows(); ++k) {
            const double* const mean = &parts_(k, 2);
            const double* whitener = mean + size_;
            double squares = 0;
            for (Index i = 0; i < size_; ++i, whitener += size_) {
                double offset = 0;
                for (Index j = 0; j <= i; ++j) {
                    offset += whitener[j] * (point[j] - mean[j]);
                }
                squares += offset * offset;
            }
            shares[k] = parts_(k, 1) - squares / 2;
        }
        const double highest = shares.maxCoeff();
        for (double& share : shares) {
            share = std::exp(share - highest);
        }
        const double sum = shares.sum();
        shares /= sum;
        return highest + std::log(sum);
    }

    void draw(random_stream& random, double* point) const {
        Index k = 0;
        for (double left = random.uniform(); k + 1 < parts_.rows() && (left -= parts_(k, 0)) > 0;) {
            ++k;
        }
        const double* const mean = &parts_(k, 2);
        const double* whitener = mean + size_;
        for (Index i = 0; i < size_; ++i, whitener += size_) {
            double offset = random.normal();
            for (Index j = 0; j < i; ++j) {
                offset -= whitener[j] * (point[j] - mean[j]);
            }
            point[i] = mean[i] + offset / whitener[i];
        }
    }

private:
    const matrix& parts_;
    Index size_;
};

/// The parts that have these shares, points by parts, of the points. Each takes a little of the
/// spread of all, and of the weight of all, so that none collapses. Empty if the points are flat.
inline matrix mixture_parts(const matrix& points, const matrix& shares, const matrix& spread) {
    const Index size = points.cols();
    const auto count = static_cast<double>(points.rows());
    matrix parts(shares.cols(), normal_mixture::columns(size));
    vector offset(size);
    for (Index k = 0; k < parts.rows(); ++k) {
        const double members = shares.col(k).sum() + 1e-9;
        const vector mean = points.transpose().lazyProduct(shares.col(k)) / members;
        matrix sums = 0.3 * spread;
        for (Index row = 0; row < points.rows(); ++row) {
            if (shares(row, k) > 1e-3) {
                offset = points.row(row).transpose() - mean;
                for (Index i = 0; i < size; ++i) {
                    add_scaled(&sums(i, 0), shares(row, k) * offset[i], offset.data(), i + 1);
                }
            }
        }
        sums /= members + 0.3;
        if (!factor_cholesky(sums)) {
            return {};
        }
        const double weight = 0.8 * members / count + 0.2 / static_cast<double>(parts.rows());
        parts.row(k) << weight, std::log(weight) - sums.diagonal().array().log().sum(),
            mean.transpose(), invert_lower(sums).reshaped<Eigen::RowMajor>().transpose();
    }
    parts.col(0) /= parts.col(0).sum();
    return parts;
}

/// By expectation and maximisation, from the seeds of k-means++ (Arthur and Vassilvitskii 2007).
inline matrix fit_normal_mixture(const matrix& points, Index count, random_stream& random) {
    const matrix spread = covariance(points);
    matrix factor = spread;
    if (!factor_cholesky(factor)) {
        return {};
    }
    const matrix white = points.lazyProduct(invert_lower(factor).transpose());
    matrix shares = matrix::Zero(points.rows(), count);
    vector nearest = vector::Constant(points.rows(), 1e100);
    for (Index k = 0; k < count; ++k) {
        Index seed = 0;
        for (double left = random.uniform() * nearest.sum();
             seed + 1 < points.rows() && (left -= nearest[seed]) > 0;) {
            ++seed;
        }
        for (Index row = 0; row < points.rows(); ++row) {
            if (const double gap = (white.row(row) - white.row(seed)).squaredNorm();
                gap < nearest[row]) {
                nearest[row] = gap;
                shares.row(row) = vector::Unit(count, k);
            }
        }
    }
    matrix parts = mixture_parts(points, shares, spread);
    vector own;
    for (int round = 0; round < 20 && parts.size() > 0; ++round) {
        interruption_point();
        for (Index row = 0; row < points.rows(); ++row) {
            normal_mixture(parts, points.cols()).log_density(&points(row, 0), own);
            shares.row(row) = own;
        }
        parts = mixture_parts(points, shares, spread);
    }
    return parts;
}

} // namespace jeffreys::detail
