#pragma once

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/model/detail/nearest_decoded.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace jeffreys {

struct fit_options {
    Index max_iterations = 200;
    double tolerance = 1e-10; ///< stop when no step lowers the squared error by this share
    double good_enough = 0;   ///< or when the squared error is this small
};

struct code_fit {
    vector code;
    double squared_error = 0; ///< |output(code) - target|^2
    Index iterations = 0;
    bool converged = false; ///< false when the iterations ran out, or a Jacobian was not finite
};

namespace detail {

/// A point well inside a convex region.
template <region Region>
vector inner_point(const Region& area) {
    constexpr int draws = 16;
    random_stream random(0);
    vector sum = vector::Zero(area.dimension());
    for (int i = 0; i < draws; ++i) {
        sum += area.draw(random);
    }
    return sum / draws;
}

/// Draws `point` toward `inner` until it is in the region.
template <region Region>
vector pull_inside(const Region& area, const vector& inner, const vector& point) {
    vector normal(point.size());
    const double time = area.next_wall(inner, point - inner, normal);
    return time > 1 ? point : vector(inner + (1 - 1e-12) * time * (point - inner));
}

/// The x near `from` that minimises slope'(x - from) + |L'(x - from)|^2 / 2, held to the plane of
/// each wall that it would cross, so that a fit slides along a wall and does not stall at it.
template <region Region>
vector walled_step(const Region& area, const vector& inner, const vector& from, const vector& slope,
                   const matrix& factor) {
    const matrix inverse = invert_lower(factor);
    vector whitened = -inverse.lazyProduct(slope); // L'(x - from)
    std::vector<vector> walls;                     // their normals
    matrix held(from.size(), from.size());         // the same, whitened and made orthonormal
    while (true) {
        const vector point = from + inverse.transpose().lazyProduct(whitened);
        vector normal(point.size());
        // From just inside, so that rounding does not meet a wall that the step runs along.
        const vector source = from + 1e-9 * (inner - from);
        const double time = area.next_wall(source, point - source, normal);
        normal.normalize();
        const auto same_wall = [&](const auto& wall) { return std::abs(wall.dot(normal)) > 0.5; };
        if (!(time < 1) || std::ssize(walls) == point.size() ||
            std::ranges::any_of(walls, same_wall)) {
            return pull_inside(area, inner, point);
        }
        vector free = inverse.lazyProduct(normal);
        const double length = remove_parts(held.topRows(std::ssize(walls)), free);
        whitened -= (1 - time) * normal.dot(point - source) / (length * length) * free;
        held.row(std::ssize(walls)) = free / length;
        walls.push_back(normal);
    }
}

} // namespace detail

/// The code in the region whose output is nearest to `target`, by Levenberg-Marquardt from `start`.
/// The minimum is a local one. Only the region's walls count, not its weight.
template <decoder Decoder, region Region>
code_fit fit_code(const Decoder& map, const vector_view& target, const vector_view& start,
                  const Region& area, const fit_options& options = {}) {
    detail::require_inputs(map, start.size());
    detail::require_inputs(map, area.dimension());
    detail::require(target.size() == map.output_size(), "the output to fit has ", target.size(),
                    " numbers, but the decoder gives ", map.output_size());
    const auto squared_error = [&](const vector& code) {
        return (detail::output_or_nan(map, code) - target).squaredNorm();
    };
    const vector inner = detail::inner_point(area);
    code_fit fit{detail::pull_inside(area, inner, start)};
    fit.squared_error = squared_error(fit.code);
    detail::require(std::isfinite(fit.squared_error),
                    "the output to fit, or the decoder's output at the start, is not finite");

    double damping = 1e-2; // as a share of the metric's mean eigenvalue
    while (!fit.converged && fit.iterations < options.max_iterations) {
        detail::interruption_point();
        ++fit.iterations;
        const linearization local = map.linearize(fit.code);
        const matrix tangents = local.jacobian.transpose();
        const matrix metric = tangents.lazyProduct(tangents.transpose());
        const vector slope = tangents.lazyProduct(local.output - target);
        if (!metric.allFinite()) {
            break;
        }
        // Raises the damping until a step gains, and then for as long as that gains more.
        const vector from = fit.code;
        fit.converged = true;
        double tried = damping / 27;
        while ((tried *= 3) < 1e10) {
            matrix factor = metric;
            factor.diagonal().array() += tried * metric.diagonal().mean();
            if (!detail::factor_cholesky(factor)) {
                continue;
            }
            const vector trial = detail::walled_step(area, inner, from, slope, factor);
            const double cost = squared_error(trial);
            if (cost < (1 - options.tolerance) * fit.squared_error) {
                fit = {trial, cost, fit.iterations, false};
                damping = std::max(tried, 1e-14);
            } else if (!fit.converged) {
                break;
            }
        }
        fit.converged = fit.converged || fit.squared_error <= options.good_enough;
    }
    return fit;
}

/// The same, anywhere.
template <decoder Decoder>
code_fit fit_code(const Decoder& map, const vector_view& target, const vector_view& start) {
    return fit_code(map, target, start, unbounded(map.input_size()));
}

/// A code for each row of `targets`, fitted from that row of `starts` whose output is nearest.
template <decoder Decoder, region Region, executor Executor = serial_executor,
          progress_callback Progress = no_progress>
matrix fit_codes(const Decoder& map, const matrix_view& targets, const matrix_view& starts,
                 const Region& area, const fit_options& options = {}, const Executor& runner = {},
                 Progress&& progress = {}) {
    detail::require(
        starts.rows() > 0 && (targets.rows() == 0 || targets.cols() == map.output_size()),
        "a fit needs a start, and targets of ", map.output_size(), " numbers, one a row");
    detail::require_inputs(map, starts.cols());
    const std::vector<Index> nearest = detail::nearest_decoded(
        [&](const matrix_view& points) { return decode(map, points); }, starts, targets, runner);
    matrix codes(targets.rows(), map.input_size());
    const Index block = 8 * runner.workers();
    for (Index first = 0; first < codes.rows(); first += block) {
        runner.run(std::min(block, codes.rows() - first), [&](Index i, Index /*worker*/) {
            const vector target = targets.row(first + i);
            const vector start = starts.row(nearest.begin()[first + i]);
            codes.row(first + i) = fit_code(map, target, start, area, options).code;
        });
        progress(std::min(first + block, codes.rows()), codes.rows());
    }
    return codes;
}

} // namespace jeffreys
