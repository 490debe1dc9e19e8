#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstddef>
#include <vector>

namespace jeffreys {
namespace detail {

/// The autocovariance at every lag, of each walker about its own mean, averaged over walkers.
inline vector autocovariance(const matrix_view& series) {
    const Index steps = series.rows();
    const auto padded = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(2 * steps)));
    Eigen::FFT<double> fft;
    fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
    vector signal = vector::Zero(padded);
    std::vector<std::complex<double>> spectrum(padded / 2 + 1);
    std::vector<std::complex<double>> power(padded / 2 + 1);
    for (Index walker = 0; walker < series.cols(); ++walker) {
        interruption_point();
        signal.head(steps) = series.col(walker).array() - series(0, walker); // exact if constant
        signal.head(steps).array() -= signal.head(steps).mean();
        fft.fwd(spectrum.data(), signal.data(), padded);
        for (std::size_t k = 0; k < power.size(); ++k) {
            power[k] += std::norm(spectrum[k]);
        }
    }
    fft.inv(signal.data(), power.data(), padded);
    return signal.head(steps) / static_cast<double>(series.size());
}

JEFFREYS_INLINE double variance_of_mean(const matrix_view& series) {
    const auto steps = static_cast<double>(series.rows());
    const auto walkers = static_cast<double>(series.cols());
    const vector within = autocovariance(series);
    const vector means = series.colwise().mean();
    const double between =
        walkers > 1 ? (means.array() - means.mean()).square().sum() / (walkers - 1) : 0;
    const double variance = within[0] + between;
    const auto at_lag = [&](Index lag) {
        return lag == 0 ? variance : within[lag] + between - within[0] / (steps - 1);
    };
    double sum = -variance;
    double pair = infinity;
    for (Index lag = 0; lag + 1 < series.rows(); lag += 2) {
        pair = std::min(pair, at_lag(lag) + at_lag(lag + 1));
        if (pair <= 0) {
            break;
        }
        sum += 2 * pair;
    }
    // An antithetic chain can beat independent draws, but the estimate is then too noisy to be
    // trusted beyond a factor of log10(n).
    return std::max(variance / std::max(1.0, std::log10(steps * walkers)), sum) / (steps * walkers);
}

/// Sokal's window: the sum of the autocorrelation up to the first lag M >= 5 tau(M).
inline double windowed_time(const vector_view& correlation) {
    double time = 1;
    for (Index lag = 1; lag < correlation.size(); ++lag) {
        time += 2 * correlation[lag];
        // At least 5 lags, and an even window, or an alternating chain could end it at once.
        if (lag % 2 == 1 && static_cast<double>(lag) >= 5 * std::max(time, 1.0)) {
            return time;
        }
    }
    return time;
}

} // namespace detail

JEFFREYS_INLINE vector autocorrelation(const matrix_view& series) {
    detail::require(series.size() > 0, "an autocorrelation needs at least one step");
    const vector covariance = detail::autocovariance(series);
    return covariance[0] == 0 ? vector(vector::Ones(series.rows())) : covariance / covariance[0];
}

JEFFREYS_INLINE double autocorrelation_time(const matrix_view& series) {
    const vector correlation = autocorrelation(series);
    const bool stuck =
        (series.colwise().minCoeff().array() == series.colwise().maxCoeff().array()).any();
    return stuck ? infinity : detail::windowed_time(correlation);
}

JEFFREYS_INLINE estimate mean_estimate(const matrix_view& series) {
    detail::require(series.size() > 0, "a mean needs at least one step");
    if (series.rows() < 4) {
        return {series.mean(), detail::not_a_number};
    }
    const matrix average = series.rowwise().mean();
    return {average.mean(), std::sqrt(std::max(detail::variance_of_mean(series),
                                               detail::variance_of_mean(average)))};
}

JEFFREYS_INLINE double effective_sample_size(const matrix_view& series) {
    const estimate mean = mean_estimate(series);
    const double variance = (series.array() - mean.value).square().mean();
    return mean.error > 0 ? variance / (mean.error * mean.error) : 0;
}

} // namespace jeffreys
