#pragma once

// Fits a metric to secants: moves s, with the changes y of the gradient over them. The M that
// solves M Y'Y M = S'S minimises the Fisher divergence from a unit normal (Seyboldt, Carlson and
// Carpenter's nutpie). It is a Gaussian's covariance as soon as the moves span the space, however
// short they are and wherever the walkers are.

#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/sampling/moves/detail/hamiltonian/metric.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace jeffreys::detail {

struct fit_limits {
    double prior;  ///< The weight of the present metric, beside 1 for the secants.
    double growth; ///< The most that a width may exceed the moves by. Walls add no gradient.
};

/// Secants, one a row, in whitened coordinates, where a free move has about unit variance.
class fisher_fit {
public:
    fisher_fit(matrix moves, matrix changes, fit_limits limits)
        : moves_(std::move(moves)), changes_(std::move(changes)), limits_(limits) {}

    void improve(euclidean_metric& metric) {
        if (metric.is_dense()) {
            metric.compose(factor_of(moves_, changes_));
            return;
        }
        for (Index row = 0; row < moves_.rows(); ++row) { // to the coordinates of the diagonal
            metric.apply_layers(false, moves_.row(row));
            metric.apply_layers(true, changes_.row(row));
        }
        const vector gains = axis_gains();
        moves_.array().rowwise() /= gains.transpose().array();
        changes_.array().rowwise() *= gains.transpose().array();
        limits_.prior = 1e-30; // the secants outnumber the directions that are fitted
        if (gains.allFinite() && gains.minCoeff() > 0) {
            metric.reshape(gains, outstanding_directions());
        }
    }

private:
    static constexpr Index most_layers = 32;

    matrix second_moments(const matrix& rows) const {
        matrix sums = matrix::Zero(rows.cols(), rows.cols());
        for (Index row = 0; row < rows.rows(); ++row) {
            for (Index i = 0; i < rows.cols(); ++i) {
                add_scaled(&sums(i, 0), rows(row, i), &rows(row, 0), i + 1);
            }
        }
        sums /= static_cast<double>(rows.rows());
        sums.diagonal().array() += limits_.prior + 1e-13 * sums.diagonal().array();
        return sums;
    }

    /// F with F F' = M. With S'S = A A', Y'Y = B B' and B'A = U D V', it is A V D^(-1/2).
    matrix factor_of(const matrix& moves, const matrix& changes) const {
        matrix spread = second_moments(moves);
        matrix slope = second_moments(changes);
        if (!factor_cholesky(spread) || !factor_cholesky(slope)) {
            return matrix::Identity(moves.cols(), moves.cols());
        }
        matrix axes = matrix(slope.transpose()).lazyProduct(spread);
        rotate_to_singular_vectors(axes);
        for (Index i = 0; i < axes.rows(); ++i) {
            const double length = axes.row(i).norm();
            axes.row(i) *= std::min(1 / std::sqrt(length), limits_.growth) / length;
        }
        return spread.lazyProduct(axes.transpose());
    }

    /// `count` orthonormal rows that nearly span the leading ones, by a randomised range finder
    /// with one power iteration (Halko, Martinsson and Tropp 2011).
    static matrix leading_rows(const matrix& rows, Index count) {
        random_stream random(0, 0);
        matrix shares = random.normals(count, rows.rows());
        matrix found = multiply(shares, rows);
        orthonormalise_rows(found, random);
        shares = multiply(found, matrix(rows.transpose()));
        orthonormalise_rows(shares, random);
        found = multiply(shares, rows);
        orthonormalise_rows(found, random);
        return found;
    }

    /// A ridge would show in every axis. So each axis is first cleared of the few patterns, from
    /// secant to secant, that the axes have in common.
    vector axis_gains() const {
        matrix moves = moves_.transpose();
        matrix changes = changes_.transpose();
        const Index count = std::min({most_layers, moves.cols() / 8, moves.rows() / 4});
        for (const matrix* source : {&changes, &moves}) {
            if (count > 0) {
                const matrix patterns =
                    leading_rows(*source, source == &moves ? 1 + count / 4 : count);
                const matrix columns = patterns.transpose();
                moves -= multiply(multiply(moves, columns), patterns);
                changes -= multiply(multiply(changes, columns), patterns);
            }
        }
        const double prior = std::min(limits_.prior, 1 / static_cast<double>(moves.cols()));
        const auto root_mean_square = [&](const matrix& rows) -> vector {
            return (rows.array().square().rowwise().mean() + prior).sqrt();
        };
        const vector spread = root_mean_square(moves);
        return (spread.array() / root_mean_square(changes).array())
            .sqrt()
            .min(limits_.growth * spread.array());
    }

    /// For a unit normal s + y = 0, so that sum lies along the directions that are wider or
    /// narrower. Half of the secants find them, and the others measure them without that bias.
    matrix outstanding_directions() const {
        const Index half = moves_.rows() / 2;
        const Index count = std::min({most_layers, half / 2, moves_.cols()});
        matrix layers(0, moves_.cols() + 1);
        if (count == 0) {
            return layers;
        }
        const matrix basis = leading_rows(moves_.topRows(half) + changes_.topRows(half), count);
        const matrix columns = basis.transpose();
        matrix axes = factor_of(multiply(moves_.bottomRows(half), columns),
                                multiply(changes_.bottomRows(half), columns))
                          .transpose();
        rotate_to_singular_vectors(axes);
        axes = multiply(axes, basis);
        for (Index i = 0; i < axes.rows() && axes.allFinite(); ++i) {
            if (const double gain = axes.row(i).norm(); gain > 1.7 || (gain > 0 && gain < 0.6)) {
                layers.conservativeResize(layers.rows() + 1, Eigen::NoChange);
                layers.bottomRows(1) << gain, axes.row(i) / gain;
            }
        }
        return layers;
    }

    matrix moves_;
    matrix changes_;
    fit_limits limits_;
};

} // namespace jeffreys::detail
