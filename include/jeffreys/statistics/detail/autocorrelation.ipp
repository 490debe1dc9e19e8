#pragma once

#include <jeffreys/statistics/autocorrelation.hpp>
#include <jeffreys/statistics/detail/lagged_covariance.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys {
namespace detail {

JEFFREYS_INLINE double variance_of_mean(const matrix_view& series) {
    const auto steps = static_cast<double>(series.rows());
    const auto walkers = static_cast<double>(series.cols());
    lagged_covariance within(series);
    const double between = within.between();
    const double variance = within.at(0) + between;
    const double bias = within.at(0) / (steps - 1); // of every lag but 0
    double sum = -variance;
    double pair = infinity;
    for (Index k = 0; 2 * k + 1 < series.rows(); ++k) {
        pair = std::min(pair, within.pair(k) + 2 * between - (k == 0 ? 1 : 2) * bias);
        if (pair <= 0) {
            break;
        }
        sum += 2 * pair;
    }
    // An antithetic chain can beat independent draws, but the estimate is then too noisy to be
    // trusted beyond a factor of log10(n).
    return std::max(variance / std::max(1.0, std::log10(steps * walkers)), sum) / (steps * walkers);
}

/// Sokal's window: the sum of the autocorrelation up to the first lag M >= 5 tau(M). An alternating
/// chain can end that at once with a sum below 0, and then the window goes on, in whole pairs.
inline double windowed_time(const vector_view& correlation) {
    double time = 1;
    bool alternates = false;
    for (Index lag = 1; lag < correlation.size(); ++lag) {
        time += 2 * correlation[lag];
        alternates = alternates || time <= 0;
        if (static_cast<double>(lag) >= 5 * time &&
            (!alternates || (lag % 2 == 1 && lag >= 5 && time > 0))) {
            break;
        }
    }
    return std::max(time, 0.0);
}

} // namespace detail

JEFFREYS_INLINE vector autocorrelation(const matrix_view& series) {
    detail::require(series.size() > 0, "an autocorrelation needs at least one step");
    const vector covariance = detail::mean_lagged_products(detail::centred_walkers(series));
    return covariance[0] == 0 ? vector(vector::Ones(series.rows())) : covariance / covariance[0];
}

JEFFREYS_INLINE double autocorrelation_time(const matrix_view& series) {
    detail::require(series.size() > 0, "an autocorrelation needs at least one step");
    matrix scaled = detail::centred_walkers(series);
    const Eigen::RowVectorXd norms = scaled.colwise().norm();
    if (norms.minCoeff() == 0) {
        return infinity;
    }
    scaled.array().rowwise() /= norms.array(); // so that each walker counts the same
    const vector covariance = detail::mean_lagged_products(scaled);
    return detail::windowed_time(covariance / covariance[0]);
}

JEFFREYS_INLINE estimate mean_estimate(const matrix_view& series) {
    detail::require(series.size() > 0, "a mean needs at least one step");
    const matrix average = series.rowwise().mean();
    const double mean = average.mean() + 0.0; // which turns -0 into 0
    if (series.rows() < 4) {
        return {mean, detail::not_a_number};
    }
    return {mean, std::sqrt(std::max(detail::variance_of_mean(series),
                                     detail::variance_of_mean(average)))};
}

JEFFREYS_INLINE double effective_sample_size(const matrix_view& series) {
    const estimate mean = mean_estimate(series);
    const double variance = (series.array() - mean.value).square().mean();
    return mean.error > 0 ? variance / (mean.error * mean.error) : 0;
}

} // namespace jeffreys
