#pragma once

#include <jeffreys/bayes/detail/standard_units.hpp>
#include <jeffreys/bayes/posterior_samples.hpp>
#include <jeffreys/core/detail/gaussian_factor.hpp>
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

/// Sums over the samples so far, in standard units. They are empty before the first.
struct prediction_sums {
    Index count = 0;
    matrix mean{};
    matrix squares{}; ///< About the mean, with each sample's own variance.
    vector noise_squares{};
    vector log_densities{}; ///< The logarithm of each row's sum.
};

/// Averages over the samples of a posterior as they arrive, into the caller's sums.
class prediction_mixture {
public:
    /// `targets` has no rows when they are unknown.
    prediction_mixture(prediction_sums& sums, Index rows, matrix targets, double noise_freedom)
        : sums_(sums), targets_(std::move(targets)), freedom_(noise_freedom) {
        const Index columns = targets_.cols();
        if (sums.count == 0) {
            sums = {0, matrix::Zero(rows, columns), matrix::Zero(rows, columns),
                    vector::Zero(columns), vector::Constant(targets_.rows(), -infinity)};
        }
        require(sums.mean.rows() == rows && sums.squares.rows() == rows &&
                    sums.mean.cols() == columns && sums.squares.cols() == columns &&
                    sums.noise_squares.size() == columns &&
                    sums.log_densities.size() == targets_.rows(),
                "the stored sums are not of this prediction");
    }

    void add(const sample_moments& sample, const vector& noise) {
        const auto count = static_cast<double>(++sums_.count);
        const matrix offset = sample.mean - sums_.mean; // Welford's update
        sums_.mean += offset / count;
        sums_.squares += sample.variance + (1 - 1 / count) * offset.cwiseAbs2();
        sums_.noise_squares += noise.cwiseAbs2();
        for (Index row = 0; row < targets_.rows(); ++row) {
            double log_density = 0;
            for (Index k = 0; k < noise.size(); ++k) {
                log_density += log_shape(targets_(row, k) - sample.mean(row, k),
                                         sample.variance(row, k) + noise[k] * noise[k]);
            }
            const auto [low, high] = std::minmax({sums_.log_densities[row], log_density});
            sums_.log_densities[row] =
                low == -infinity ? high : high + std::log1p(std::exp(low - high));
        }
    }

    /// A constant target has no density, and is left out of `log_prob`.
    predictions result(const standard_units& units) const {
        const auto count = static_cast<double>(sums_.count);
        const matrix variance = sums_.squares / count;
        const vector noise = sums_.noise_squares / (count * (1 - 2 / freedom_));
        double constant = -std::log(count);
        for (const Index j : units.varying()) {
            constant += log_peak() - std::log(units.sds()[j]);
        }
        return {units.values(sums_.mean), units.spreads(variance.cwiseSqrt()),
                units.spreads((variance.rowwise() + noise.transpose()).cwiseSqrt()),
                sums_.log_densities.array() + (units.varying().empty() ? not_a_number : constant)};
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

    prediction_sums& sums_;
    matrix targets_;
    double freedom_;
};

} // namespace detail
} // namespace jeffreys
