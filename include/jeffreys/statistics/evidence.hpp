#pragma once

// Both estimators give log(Z1 / Z0), where Z_beta is the integral of reference + beta * tempered:
// the evidence under the normalised prior. Their errors are those of Monte Carlo alone: see
// `evidence_assumption`. Where the chain itself shows a peak that walkers seldom enter or leave,
// its weight is unknown, and the error is infinite.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>

#include <functional>
#include <string>

namespace jeffreys {

/// To be quoted with an evidence.
inline constexpr const char* evidence_assumption =
    "the error assumes that the walkers found every peak that holds much of the evidence; one that "
    "is narrow can be missed without a sign";

namespace detail {

/// The tempered term of any chain, as an argument.
struct tempered_view {
    template <chain_source Source>
    tempered_view(const Source& source)
        : steps(source.steps()), walkers(source.walkers()), betas(source.betas()),
          read([&source](Index first, Index count) {
              return source.read_log_likelihood(first, count);
          }) {}

    Index steps;
    Index walkers;
    vector betas;
    std::function<matrix(Index, Index)> read;
};

/// Why the walkers of a ladder do not mix between levels of the tempered term; empty if they do.
std::string frozen_level(const tempered_view& source);

estimate stepping_stones(const tempered_view& source);
estimate thermodynamic_integral(const tempered_view& source);

} // namespace detail

/// Stepping stones (Xie et al. 2011): the sum over rungs of log mean exp((beta_k-1 - beta_k) L).
/// Points where the tempered term L is -inf count as zero.
template <chain_source Source>
estimate stepping_stone_evidence(const Source& source) {
    return detail::stepping_stones(source);
}

/// The integral over beta of the tempered term's mean. The error includes that of the quadrature,
/// measured as the distance from stepping stones beyond what noise explains.
template <chain_source Source>
estimate thermodynamic_evidence(const Source& source) {
    return detail::thermodynamic_integral(source);
}

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/statistics/detail/evidence.ipp>
#endif
