#pragma once

// Near a boundary the residuals' curvature outweighs J' J, and Levenberg-Marquardt crawls. Newton's
// method has that term: it gains a factor of e a step toward infinity, and goes straight to a fold.

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/geometry/detail/submodel.hpp>
#include <jeffreys/model/fit_code.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

/// Of half the squared error. Its second term is by differences of the Jacobian, inside the box.
inline matrix error_hessian(const submodel& map, const box& area, const vector& point,
                            const matrix& tangents, const vector& residual) {
    const vector steps = std::sqrt(accuracy_of(map)) * natural_steps(map, point);
    matrix bend(point.size(), point.size());
    for (Index k = 0; k < point.size(); ++k) {
        const double step = point[k] + steps[k] <= area.upper()[k] ? steps[k] : -steps[k];
        const matrix moved = jacobian_or_nan(map, point + step * vector::Unit(point.size(), k));
        bend.row(k) = (moved.transpose() - tangents).lazyProduct(residual) / step;
    }
    // A small column has small errors, so each pair's entry is the change of the smaller.
    matrix hessian = tangents.lazyProduct(tangents.transpose());
    const vector sizes = hessian.diagonal();
    for (Index i = 0; i < point.size(); ++i) {
        for (Index k = 0; k < point.size(); ++k) {
            const double entry = sizes[i] < sizes[k] ? bend(k, i) : bend(i, k);
            hessian(i, k) += std::isfinite(entry) ? entry : 0;
        }
    }
    return hessian;
}

/// Damped steps, until one gains next to nothing. A parameter that presses on a wall stays there.
/// A fit that is held up by points where the model fails has not converged.
inline code_fit newton_polish(const submodel& map, const vector& data, const box& area,
                              code_fit fit) {
    constexpr double least_gain = 1e-5;
    double damping = 1e-6;
    fit.converged = fit.squared_error < least_gain;
    for (int iteration = 0; iteration < 100 && !fit.converged; ++iteration) {
        const vector from = fit.code;
        const matrix tangents = jacobian_or_nan(map, from).transpose();
        const vector residual = output_or_nan(map, from) - data;
        vector slope = tangents.lazyProduct(residual);
        if (!slope.allFinite()) {
            break;
        }
        matrix hessian = error_hessian(map, area, from, tangents, residual);
        for (Index k = 0; k < from.size(); ++k) {
            if (is_on_wall(area, from, k, -slope[k])) {
                hessian.col(k) = vector::Unit(from.size(), k);
                hessian.row(k) = vector::Unit(from.size(), k);
                slope[k] = 0;
            }
        }
        const double before = fit.squared_error;
        const vector weights = natural_steps(map, from).array().square().inverse();
        damping = std::max(damping / 100, 1e-8) / 4;
        bool blocked = false; // the model has failed at a trial
        while ((damping *= 4) < 1e10) {
            matrix factor = hessian;
            factor.diagonal() += damping * weights;
            if (!factor_cholesky(factor)) {
                continue;
            }
            const matrix inverse = invert_lower(factor);
            const vector whitened = inverse.lazyProduct(slope);
            const vector move = -inverse.transpose().lazyProduct(whitened);
            if (move.cwiseAbs2().dot(weights) > 9) { // far out a model may be slow to fail
                continue;
            }
            const vector trial = clamped(area, from + move);
            const double cost = (output_or_nan(map, trial) - data).squaredNorm();
            blocked = blocked || !std::isfinite(cost);
            if (cost < before) {
                fit = {trial, cost};
                break;
            }
            if (whitened.squaredNorm() < least_gain) { // all that a step could gain
                break;
            }
        }
        if (!(fit.squared_error < (1 - 1e-12) * before - least_gain)) {
            fit.converged = !blocked && damping < 1e10;
            break;
        }
    }
    return fit;
}

} // namespace jeffreys::detail
