#pragma once

#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>
#include <jeffreys/statistics/evidence.hpp>

#include <optional>
#include <string>

namespace jeffreys {

/// How many of a model's directions are wider than the noise of its data.
struct resolution {
    Index resolved = 0;
    Index directions = 0;

    bool complete() const { return resolved == directions; }

    /// Such as "The data resolve 3 of 6 directions."
    std::string statement() const;

    /// What that means for the Jeffreys density as a prior. Empty if all are resolved.
    std::string warning() const;
};

namespace detail {

/// From a posterior's samples, their log likelihoods, and what decodes them to `size` outputs.
/// Empty if there are too few.
std::optional<resolution> posterior_resolution(const samples_view& samples,
                                               const tempered_view& likelihoods,
                                               const row_function& decode, Index size);

} // namespace detail
} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/statistics/detail/resolution.ipp>
#endif
