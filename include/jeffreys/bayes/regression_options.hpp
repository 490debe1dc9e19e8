#pragma once

#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/verdict.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jeffreys {

struct regression_options {
    Index walkers = 4;
    Index warmup = 150;
    Index steps = 100;      ///< After warm-up. Half as many again follow until the verdict is good,
    Index max_steps = 1200; ///< up to this many, or `steps` if that is more.
    std::uint64_t seed = 0;
    bool standardise = true; ///< The priors then apply to columns of mean 0 and sd 1.
    matrix watched{};        ///< Inputs at which to judge predictions, beside the examples' own.
    convergence_criteria criteria{};
    double target_acceptance = 0.75;
    std::optional<Index> max_leaps{}; ///< Unless given, 256 for a finite model and 16 otherwise.
    /// A fit that needs more, with predictions for `watched`, is refused before it starts. Unless
    /// given, the least of the machine's memory and the limits on this process.
    std::optional<double> max_bytes{};
    std::vector<std::string> column_names{}; ///< For messages: the inputs', then the targets'.
};

} // namespace jeffreys
