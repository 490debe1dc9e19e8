#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/types.hpp>

#include <unsupported/Eigen/FFT>

#include <bit>
#include <complex>
#include <cstddef>
#include <vector>

namespace jeffreys::detail {

/// Each walker less its own mean. A constant walker gives exactly 0.
inline matrix centred_walkers(const matrix_view& series) {
    matrix centred = series.rowwise() - series.row(0);
    Eigen::RowVectorXd sums = Eigen::RowVectorXd::Zero(series.cols());
    for (Index step = 0; step < centred.rows(); ++step) {
        sums += centred.row(step);
    }
    sums /= static_cast<double>(series.rows());
    centred.rowwise() -= sums;
    return centred;
}

/// The mean of x(t) x(t + lag) at every lag, over all steps and walkers, by the FFT.
inline vector mean_lagged_products(const matrix& series) {
    const Index steps = series.rows();
    const auto padded = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(2 * steps)));
    Eigen::FFT<double> fft;
    fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
    vector signal = vector::Zero(padded);
    std::vector<std::complex<double>> spectrum(padded / 2 + 1);
    std::vector<std::complex<double>> power(padded / 2 + 1);
    for (Index walker = 0; walker < series.cols(); ++walker) {
        interruption_point();
        signal.head(steps) = series.col(walker);
        fft.fwd(spectrum.data(), signal.data(), padded);
        for (std::size_t k = 0; k < power.size(); ++k) {
            power[k] += std::norm(spectrum[k]);
        }
    }
    fft.inv(signal.data(), power.data(), padded);
    return signal.head(steps) / static_cast<double>(series.size());
}

/// The autocovariance of each walker about its own mean, averaged over walkers, at the lags that
/// are asked for. Most sums over lags end early, and a lag is one dot product, so the FFT waits.
class lagged_covariance {
public:
    explicit lagged_covariance(const matrix_view& series)
        : centred_(centred_walkers(series)), means_((series.row(0) - centred_.row(0)).transpose()),
          neighbours_(centred_) {
        neighbours_.topRows(series.rows() - 1) += centred_.bottomRows(series.rows() - 1);
    }

    const vector& means() const { return means_; }

    /// The variance between the walkers' means; 0 for one walker.
    double between() const {
        const auto others = static_cast<double>(means_.size() - 1);
        return others > 0 ? (means_.array() - means_.mean()).square().sum() / others : 0;
    }

    double at(Index lag) const { return all_.size() > 0 ? all_[lag] : product(centred_, lag); }

    /// at(2 k) + at(2 k + 1).
    double pair(Index k) {
        if (k >= most_direct_pairs) {
            if (all_.size() == 0) {
                all_ = mean_lagged_products(centred_);
            }
            return all_[2 * k] + all_[2 * k + 1];
        }
        while (std::ssize(pairs_) <= k) {
            pairs_.push_back(product(neighbours_, 2 * std::ssize(pairs_)));
        }
        return pairs_[k];
    }

private:
    static constexpr Index most_direct_pairs = 192; // about the cost of the FFT

    double product(const matrix& later, Index lag) const {
        const Index shift = lag * centred_.cols();
        const Index count = centred_.size() - shift;
        return vector::Map(centred_.data(), count).dot(vector::Map(later.data() + shift, count)) /
               static_cast<double>(centred_.size());
    }

    matrix centred_;
    vector means_;
    matrix neighbours_; // x(t) + x(t + 1)
    std::vector<double> pairs_;
    vector all_;
};

} // namespace jeffreys::detail
