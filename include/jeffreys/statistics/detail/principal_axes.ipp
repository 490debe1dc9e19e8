#pragma once

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/statistics/detail/projected_moments.hpp>
#include <jeffreys/statistics/detail/wide_rows.hpp>
#include <jeffreys/statistics/principal_axes.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace jeffreys {
namespace detail {

/// Turns a pass's `cross` into better axes, and returns their widths. With C the covariance and Q
/// the basis, these are the singular vectors and values of L^-1 Q C, where L L' = Q C Q'.
inline vector improve_axes(projected_moments& pass, bool centred, random_stream& random,
                           const executor_view& runner) {
    matrix factor = pass.second;
    matrix& basis = pass.cross;
    vector shares = vector::Zero(basis.rows()); // the mean's projections
    for (Index i = 0; centred && i < basis.rows(); ++i) {
        shares[i] = pass.mean_projection(i);
    }
    for (Index i = 0; i < basis.rows(); ++i) {
        // Lifts a direction in which nothing varies above rounding, on its own scale.
        factor(i, i) += 1e-11 * factor(i, i) + 1e-32 * pass.mean_square + 1e-280;
        add_scaled(&basis(i, 0), -shares[i], pass.mean.data(), basis.cols());
        add_scaled(&factor(i, 0), -shares[i], shares.data(), shares.size());
    }
    require(factor_cholesky(factor), "the outputs are too large for their variance to be found; "
                                     "rescale them");
    for_column_strips(runner, basis.cols(), [&](Index first, Index count) {
        solve_lower(factor, basis.middleCols(first, count));
    });
    return decompose_wide_rows(basis, random, runner);
}

/// The variance along one row of a pass's basis, and each bin's share of its fluctuation.
struct binned_variance {
    double value = 0;
    vector series;

    binned_variance(const projected_moments& pass, Index axis, bool centred)
        : series(pass.bin_counts.size()) {
        const double mean = centred ? pass.mean_projection(axis) : 0;
        for (Index bin = 0; bin < series.size(); ++bin) {
            series[bin] = pass.bin_squares(bin, axis) +
                          mean * (mean * pass.bin_counts[bin] - 2 * pass.bin_sums(bin, axis));
            value += bin < pass.step_bins ? series[bin] / pass.count : 0;
        }
        value = std::max(value, 0.0);
        for (Index bin = 0; bin < series.size(); ++bin) {
            series[bin] = (series[bin] - value * pass.bin_counts[bin]) / pass.count;
        }
    }
};

/// The error of the sum of such shares: the larger of what the steps and the walkers show. Only the
/// walkers show it when a chain is shorter than its autocorrelation time.
inline double error_of_sum(const vector& series, Index step_bins) {
    const double by_steps = mean_estimate(matrix::Map(series.data(), step_bins, 1)).error *
                            static_cast<double>(step_bins);
    const auto groups = static_cast<double>(series.size() - step_bins);
    const double squares = series.tail(series.size() - step_bins).squaredNorm();
    return groups > 0 ? std::fmax(by_steps, std::sqrt(squares * groups / (groups - 1))) : by_steps;
}

/// Noise in the covariance pushes close widths apart. For r, the log ratio of d widths, with
/// standard error s, E r^2 is about true^2 + (d s)^2 / 2: the limit of both a perfect ball (the
/// semicircle law) and well-separated widths (second-order perturbation). This is r less that
/// estimate of true.
inline double sorting_bias(double log_ratio, double error, double count) {
    const double noise = count * count * error * error / 2;
    return log_ratio - std::sqrt(std::max(log_ratio * log_ratio - noise, 0.0));
}

/// Reads the result off a pass. Errors follow by the delta method: d log width = d var / (2 var).
inline principal_axes measured_axes(const projected_moments& pass, const vector& origin,
                                    const matrix& basis, const axes_options& options,
                                    Index dimension) {
    const Index count = options.count;
    const double bessel = options.centred ? pass.count / (pass.count - 1) : 1;
    const vector shift = (options.centred ? 1.0 : 0.0) * pass.mean;
    principal_axes result{origin + shift,
                          matrix(count, basis.cols()),
                          vector(count),
                          vector(count),
                          vector(count),
                          std::nullopt,
                          std::sqrt(std::max(pass.mean_square - shift.squaredNorm(), 0.0))};
    for (Index i = 0; i < count; ++i) {
        result.widths[i] = binned_variance(pass, i, options.centred).value;
    }
    const auto fitted = static_cast<double>(std::min(count, dimension));
    double log_ratio = 0;
    vector log_ratio_series = vector::Zero(pass.bin_counts.size());
    Index i = 0;
    for (const Index axis : descending_order(result.widths)) {
        const binned_variance variance(pass, axis, options.centred);
        const double width = std::sqrt(bessel * variance.value);
        const auto [least, most] =
            std::minmax_element(&basis(axis, 0), &basis(axis, 0) + basis.cols());
        result.axes.row(i) = (-*least > *most ? -1.0 : 1.0) * basis.row(axis);
        result.widths[i] = width;
        result.width_errors[i] =
            width > 0 ? width * error_of_sum(variance.series, pass.step_bins) / (2 * variance.value)
                      : 0;
        result.ranges[i] = pass.highest[axis] - pass.lowest[axis];
        if (const auto index = static_cast<double>(i++); index < fitted) {
            const double weight = 6 * (fitted - 1 - 2 * index) / (fitted * (fitted * fitted - 1));
            log_ratio += weight * std::log(width);
            add_scaled(log_ratio_series.data(), weight / (2 * variance.value),
                       variance.series.data(), variance.series.size());
        }
    }
    if (std::isfinite(log_ratio)) {
        const double error = error_of_sum(log_ratio_series, pass.step_bins);
        const double bias = sorting_bias(log_ratio, error, fitted);
        result.ratio = {std::exp(log_ratio), std::exp(log_ratio) * std::hypot(error, bias)};
    }
    return result;
}

JEFFREYS_INLINE principal_axes iterate_axes(const samples_view& samples, const row_function& map,
                                            axes_options options, const executor_view& runner,
                                            const progress_function& progress) {
    constexpr Index pilot_passes = 3;
    constexpr Index max_passes = 12;
    const Index total = samples.steps * samples.walkers;
    require(total >= (options.centred ? 2 : 1), "principal axes need at least 2 samples, not ",
            total);
    require(options.count >= 0, "the number of axes is ", options.count,
            "; give a positive one, or 0 for as many as there are coordinates");

    const point_set pilot(thin_samples(samples, 2048));
    const matrix first = map(pilot.read_steps(0, 1));
    const Index size = first.cols();
    options.count = std::min(options.count > 0 ? options.count : samples.dimension, size);
    vector origin = options.centred ? vector(first.row(0)) : vector::Zero(size);
    random_stream random(0);
    matrix basis = random.normals(std::min(8 * (options.count / 4 + 2), size), size);
    orthonormalise_rows(basis, random);

    for (Index pass = 0; pass < pilot_passes; ++pass) {
        auto moments = project_moments(pilot, map, origin, basis, runner, [](Index /*done*/) {});
        improve_axes(moments, options.centred, random, runner);
        basis = std::move(moments.cross);
        origin += (options.centred ? 1.0 : 0.0) * moments.mean;
    }
    for (Index pass = 0;; ++pass) {
        const Index work = std::max<Index>(pass + 1, 2) * total + 1;
        auto moments = project_moments(samples, map, origin, basis, runner,
                                       [&](Index done) { progress(pass * total + done, work); });
        const vector widths = improve_axes(moments, options.centred, random, runner);
        bool settled = true;
        for (Index i = 0; i < options.count; ++i) {
            const double width = std::sqrt(binned_variance(moments, i, options.centred).value);
            settled = settled && std::abs(width - widths[i]) <= 1e-4 * width + 1e-14 * widths[0];
        }
        if ((settled && pass > 0) || pass + 1 == max_passes) {
            progress(work, work);
            moments.cross = matrix(); // makes room for the result
            return measured_axes(moments, origin, basis, options, samples.dimension);
        }
        basis = std::move(moments.cross);
    }
}

} // namespace detail

JEFFREYS_INLINE matrix principal_axes::project(const matrix_view& rows) const {
    detail::require(rows.cols() == mean.size(), "rows of ", rows.cols(),
                    " numbers cannot be projected on axes of ", mean.size());
    return detail::project_rows(axes, rows, mean).transpose();
}

} // namespace jeffreys
