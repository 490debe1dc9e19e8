#pragma once

// The periodogram of scattered examples, along one input or across a few.

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/types.hpp>

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstddef>
#include <numbers>
#include <optional>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// A multiple of sin(rates . x + phase).
struct wave {
    vector rates{}; ///< One for each input.
    double phase = 0;
    double periods = 0;    ///< Across the examples.
    double share = 0;      ///< Of the values' variance.
    double log_chance = 0; ///< That Gaussian noise has so strong a wave, anywhere in the search.
};

/// Searches the waves that vary along some of the inputs only.
class periodogram {
public:
    periodogram(const matrix& inputs, std::vector<Index> axes)
        : inputs_(inputs), axes_(std::move(axes)) {
        constexpr Index most_bits = 18; // of the number of cells
        const auto rows = static_cast<double>(inputs.rows());
        const Index count = std::ssize(axes_);
        const double resolved = std::min(rows / 2, std::pow(rows, 1 / static_cast<double>(count)));
        side_ = std::min(Index{1} << (most_bits / count),
                         static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(8 * resolved))));
        for (const Index j : axes_) {
            vector sorted = inputs.col(j);
            std::sort(sorted.begin(), sorted.end());
            const Index gaps = std::unique(sorted.begin(), sorted.end()) - sorted.begin() - 1;
            // Past a grid's Nyquist frequency there are only aliases.
            spans_.push_back({sorted[0], sorted[gaps] - sorted[0], std::min(side_ / 4, gaps)});
        }
    }

    /// Nothing, unless a wave holds about a twentieth of the variance or more.
    std::optional<wave> strongest(const vector& values) const {
        if (std::ranges::any_of(spans_, [](const span& one) { return one.half_periods < 4; })) {
            return std::nullopt;
        }
        const vector centred = values.array() - values.mean();
        wave best = fitted(peak(centred), centred);
        if (!(best.share > 0.03)) {
            return std::nullopt;
        }
        double log_trials = 0;
        for (const span& one : spans_) { // both signs, and eight trials to the width of a peak
            log_trials += std::log(8 * static_cast<double>(one.half_periods));
        }
        for (int halvings = 2; halvings <= 9; ++halvings) { // to 1/512 of a period
            for (std::size_t a = 0; a < axes_.size(); ++a) {
                for (const double sign : {-1, 1}) {
                    vector rates = best.rates;
                    rates[axes_[a]] += sign * std::ldexp(2 * pi, -halvings) / spans_[a].range;
                    if (wave tried = fitted(rates, centred); tried.share > best.share) {
                        best = std::move(tried);
                    }
                }
            }
        }
        // The share that one sine and cosine take from noise has the law Beta(1, (n - 3) / 2).
        best.log_chance = log_trials + static_cast<double>(values.size() - 3) / 2 *
                                           std::log(std::max(1 - best.share, 1e-12));
        return best;
    }

private:
    static constexpr double pi = std::numbers::pi;

    struct span {
        double low;
        double range;
        Index half_periods; ///< The most that are searched.
    };

    /// The rates at the peak of the Fourier transform of the binned values. They fill half of each
    /// side, so frequency k has k half periods, and a period has four cells or more.
    vector peak(const vector& values) const {
        const auto side = static_cast<double>(side_);
        Eigen::VectorXcd cells = Eigen::VectorXcd::Zero(std::lround(std::pow(side, axes_.size())));
        for (Index i = 0; i < values.size(); ++i) {
            Index cell = 0;
            for (std::size_t a = axes_.size(); a-- > 0;) {
                const double place = (inputs_(i, axes_[a]) - spans_[a].low) / spans_[a].range;
                cell = cell * side_ + std::lround(place * side / 2);
            }
            cells[cell] += values[i];
        }
        // Each pass transforms the fastest axis, keeps the searched frequencies, and makes it the
        // slowest. Values are real, so the first axis needs no negative frequencies.
        Eigen::FFT<double> fft;
        Eigen::VectorXcd line(side_);
        const auto lowest = [&](std::size_t a) { return a == 0 ? 0 : -spans_[a].half_periods; };
        const auto kept = [&](std::size_t a) { return spans_[a].half_periods + 1 - lowest(a); };
        for (std::size_t a = 0; a < axes_.size(); ++a) {
            interruption_point();
            const Index lines = cells.size() / side_;
            Eigen::VectorXcd next(lines * kept(a));
            for (Index i = 0; i < lines; ++i) {
                fft.fwd(line.data(), &cells[i * side_], side_);
                for (Index k = 0; k < kept(a); ++k) {
                    next[k * lines + i] = line[(side_ + lowest(a) + k) % side_];
                }
            }
            cells = std::move(next);
        }
        Index cell = 0;
        cells.cwiseAbs2().maxCoeff(&cell);
        vector rates = vector::Zero(inputs_.cols());
        for (std::size_t a = 0; a < axes_.size(); cell /= kept(a++)) {
            rates[axes_[a]] =
                pi * static_cast<double>(lowest(a) + cell % kept(a)) / spans_[a].range;
        }
        return rates;
    }

    /// By least squares, which can bend to one outlier at a lone input. So the share is at most
    /// twice that of the plain periodogram, to which an outlier gives 2 / n.
    wave fitted(const vector& rates, const vector& values) const {
        interruption_point();
        vector angles = vector::Zero(values.size());
        for (const Index j : axes_) {
            angles += rates[j] * inputs_.col(j);
        }
        vector sines = angles.array().sin();
        vector cosines = angles.array().cos();
        sines.array() -= sines.mean();
        cosines.array() -= cosines.mean();
        const auto rows = static_cast<double>(values.size());
        const double ridge = 1e-9 * rows; // at the Nyquist frequency the two are parallel
        const double ss = sines.squaredNorm() + ridge;
        const double cc = cosines.squaredNorm() + ridge;
        const double sc = sines.dot(cosines);
        const double s = sines.dot(values);
        const double c = cosines.dot(values);
        const double of_sine = (cc * s - sc * c) / (ss * cc - sc * sc);
        const double of_cosine = (ss * c - sc * s) / (ss * cc - sc * sc);
        const double squares = std::min(of_sine * s + of_cosine * c, 4 * (s * s + c * c) / rows);
        return {rates, std::atan2(of_cosine, of_sine),
                (angles.maxCoeff() - angles.minCoeff()) / (2 * pi), squares / values.squaredNorm()};
    }

    const matrix& inputs_;
    std::vector<Index> axes_;
    Index side_ = 0; // cells along each axis
    std::vector<span> spans_;
};

/// Each input alone; then each two of up to eight inputs, and each three of up to four.
inline std::vector<std::vector<Index>> wave_axes(Index inputs) {
    std::vector<std::vector<Index>> all(inputs);
    for (Index i = 0; i < inputs; ++i) {
        all[i] = {i};
    }
    for (std::size_t fewer = 0; fewer < all.size(); ++fewer) {
        const std::size_t size = all[fewer].size();
        const bool grows = (size == 1 && inputs <= 8) || (size == 2 && inputs <= 4);
        for (Index j = all[fewer].back() + 1; grows && j < inputs; ++j) {
            std::vector<Index> more = all[fewer];
            more.push_back(j);
            all.push_back(std::move(more));
        }
    }
    return all;
}

/// The least likely wave in each column of `values`, with its chance over all columns and axes.
inline std::vector<std::optional<wave>> strongest_waves(const matrix& inputs,
                                                        const matrix& values) {
    std::vector<std::optional<wave>> best(static_cast<std::size_t>(values.cols()));
    const auto searches = wave_axes(inputs.cols());
    for (const std::vector<Index>& axes : searches) {
        const periodogram search(inputs, axes);
        for (Index k = 0; k < values.cols(); ++k) {
            if (auto found = search.strongest(values.col(k))) {
                found->log_chance += std::log(static_cast<double>(searches.size() * best.size()));
                // A further input always fits a little better, so it must earn its place.
                std::optional<wave>& held = best[k];
                const bool wider = held && (held->rates.array() != 0).count() < std::ssize(axes);
                if (!held || found->log_chance < held->log_chance - (wider ? 5 : 0)) {
                    held = std::move(found);
                }
            }
        }
    }
    return best;
}

} // namespace jeffreys::detail
