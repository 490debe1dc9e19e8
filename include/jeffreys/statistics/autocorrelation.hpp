#pragma once

// A series is a matrix of steps by walkers.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

namespace jeffreys {
namespace detail {

/// The variance of the mean of all entries, were the walkers independent. Differences between their
/// means count as correlation, and the sum over lags ends by Geyer's initial monotone sequence
/// (Vehtari, Gelman, Simpson, Carpenter and Buerkner 2021).
double variance_of_mean(const matrix_view& series);

} // namespace detail

/// The autocorrelation at every lag, averaged over the walkers. A constant series has 1 throughout.
vector autocorrelation(const matrix_view& series);

/// The integrated autocorrelation time in steps: emcee's, wherever that is positive. Trust it once
/// the series is 50 times as long. It is infinite if any walker is constant.
double autocorrelation_time(const matrix_view& series);

/// The mean of a series. Walkers of an ensemble need not be independent, so the error is the larger
/// of that from the walkers one by one and that from their average. It is NaN below four steps.
estimate mean_estimate(const matrix_view& series);

/// How many independent draws would give the mean as well as this series does.
double effective_sample_size(const matrix_view& series);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/statistics/detail/autocorrelation.ipp>
#endif
