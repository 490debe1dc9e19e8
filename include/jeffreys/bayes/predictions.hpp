#pragma once

#include <jeffreys/bayes/detail/gaussian_factor.hpp>
#include <jeffreys/bayes/detail/standard_units.hpp>
#include <jeffreys/bayes/posterior_samples.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace jeffreys {

/// Matrices are rows by targets.
struct predictions {
    matrix mean;
    matrix sd;            ///< Of the function.
    matrix predictive_sd; ///< Of a new target: with the noise.
    vector log_prob;      ///< The predictive density of each row's targets, if they were given.
};

namespace detail {

/// Averages over the samples of a posterior as they arrive, in standard units.
class prediction_mixture {
public:
    /// `targets` has no rows when they are unknown.
    prediction_mixture(Index rows, matrix targets, double noise_freedom)
        : targets_(std::move(targets)), freedom_(noise_freedom),
          mean_(matrix::Zero(rows, targets_.cols())), squares_(mean_),
          noise_squares_(vector::Zero(targets_.cols())),
          log_sums_(vector::Constant(targets_.rows(), -infinity)) {}

    void add(const sample_moments& sample, const vector& noise) {
        ++count_;
        const matrix offset = sample.mean - mean_; // Welford's update
        mean_ += offset / count_;
        squares_ += sample.variance + (1 - 1 / count_) * offset.cwiseAbs2();
        noise_squares_ += noise.cwiseAbs2();
        for (Index row = 0; row < targets_.rows(); ++row) {
            double log_density = 0;
            for (Index k = 0; k < noise.size(); ++k) {
                log_density += log_shape(targets_(row, k) - sample.mean(row, k),
                                         sample.variance(row, k) + noise[k] * noise[k]);
            }
            const auto [low, high] = std::minmax({log_sums_[row], log_density});
            log_sums_[row] = low == -infinity ? high : high + std::log1p(std::exp(low - high));
        }
    }

    /// A constant target has no density, and is left out of `log_prob`.
    predictions result(const standard_units& units) const {
        const matrix variance = squares_ / count_;
        const vector noise = noise_squares_ / (count_ * (1 - 2 / freedom_));
        double constant = -std::log(count_);
        for (const Index j : units.varying()) {
            constant += log_peak() - std::log(units.sds()[j]);
        }
        return {units.values(mean_), units.spreads(variance.cwiseSqrt()),
                units.spreads((variance.rowwise() + noise.transpose()).cwiseSqrt()),
                log_sums_.array() + (units.varying().empty() ? not_a_number : constant)};
    }

private:
    // t noise comes only with samples that are whole functions, whose own variance is 0.
    double log_shape(double error, double variance) const {
        const double square = error * error / variance;
        return -0.5 *
               (std::log(variance) +
                (freedom_ == infinity ? square : (freedom_ + 1) * std::log1p(square / freedom_)));
    }

    double log_peak() const {
        return freedom_ > 1e8 // where the t is within 1e-8 of the Gaussian, and lgamma cancels
                   ? -0.5 * log_two_pi
                   : std::lgamma((freedom_ + 1) / 2) - std::lgamma(freedom_ / 2) -
                         0.5 * std::log(freedom_ * std::numbers::pi);
    }

    matrix targets_;
    double freedom_;
    double count_ = 0;
    matrix mean_;
    matrix squares_;
    vector noise_squares_;
    vector log_sums_;
};

} // namespace detail
} // namespace jeffreys
