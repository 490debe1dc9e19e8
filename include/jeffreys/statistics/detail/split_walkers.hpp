#pragma once

// R-hat and the effective size, as Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021) define
// them and ArviZ computes them.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/detail/lagged_covariance.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

/// Each walker's first and last half, side by side. An odd step in the middle is left out.
inline matrix split_in_time(const matrix_view& series) {
    require(series.rows() >= 4 && series.cols() > 0, "a series has ", series.rows(), " steps of ",
            series.cols(), " walkers; give at least four steps of one");
    matrix halves(series.rows() / 2, 2 * series.cols());
    halves.leftCols(series.cols()) = series.topRows(halves.rows());
    halves.rightCols(series.cols()) = series.bottomRows(halves.rows());
    return halves;
}

inline matrix joined_in_time(const matrix& halves) {
    matrix series(2 * halves.rows(), halves.cols() / 2);
    series.topRows(halves.rows()) = halves.leftCols(series.cols());
    series.bottomRows(halves.rows()) = halves.rightCols(series.cols());
    return series;
}

inline matrix at_most(const matrix_view& values, double bound) {
    return (values.array() <= bound).cast<double>();
}

/// How well the halves of `split_in_time` mix.
class split_walkers {
public:
    explicit split_walkers(const matrix& halves)
        : steps_(halves.rows()), size_(static_cast<double>(halves.size())), lags_(halves),
          within_(lags_.at(0)), between_(lags_.between()) {}

    /// Of each half.
    const vector& means() const { return lags_.means(); }
    double within_variance() const { return within_; }
    double variance() const { return within_ + between_; }

    double rhat() const { return within_ > 0 ? std::sqrt(variance() / unbiased()) : infinity; }

    /// Differences between the halves count as correlation at every lag.
    double effective_size() {
        if (variance() == 0) {
            return size_;
        }
        const auto pair_at = [&](Index k) {
            return k == 0 ? 1 + correlation(lags_.pair(0) - within_)
                          : 2 * correlation(lags_.pair(k) / 2);
        };
        // Geyer's initial monotone sequence, and then the next even lag.
        double time = -1;
        double least = infinity;
        double pair = pair_at(0);
        Index k = 0;
        while (pair > 0 && 2 * k + 4 < steps_) {
            least = std::min(least, pair);
            time += 2 * least;
            pair = pair_at(++k);
        }
        const double even = k == 0 ? 1 : correlation(lags_.at(2 * k));
        time += even > 0 || pair >= 0 ? even : 0;
        return size_ / std::max(time, 1 / std::log10(size_));
    }

    struct own_time {
        double plain;
        /// A half's own mean takes tau / steps from every lag in the sum. This puts that back.
        double corrected;
    };

    /// The autocorrelation time within the halves, which their differences do not lengthen.
    own_time time_within() {
        double sum = -within_;
        Index k = 0;
        for (; 2 * k + 1 < steps_ && lags_.pair(k) > 0; ++k) {
            sum += 2 * lags_.pair(k);
        }
        const double time = within_ > 0 ? std::max(sum / within_, 1.0) : infinity;
        return {time, time / std::max(1 - static_cast<double>(4 * k) / length(), 0.5)};
    }

private:
    double length() const { return static_cast<double>(steps_); }
    double unbiased() const { return within_ * length() / (length() - 1); }
    double correlation(double covariance) const {
        return 1 - (unbiased() - covariance) / variance();
    }

    Index steps_;
    double size_;
    lagged_covariance lags_;
    double within_;
    double between_;
};

} // namespace jeffreys::detail
