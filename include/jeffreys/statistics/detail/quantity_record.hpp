#pragma once

#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/detail/part_tallies.hpp>

#include <array>
#include <string>
#include <vector>

namespace jeffreys::detail {

/// What a chain knows of a quantity beyond the steps that are judged.
struct quantity_context {
    part_tallies parts; ///< Of every step, thinned or not.
    vector divergent{}; ///< Its values where divergent paths began.
};

/// A measured difference, in standard errors and in its own units.
struct departure {
    double sigmas = 0;
    double size = 0;
    std::string sentence;
};

struct effective_size {
    double walkers = infinity; ///< Were they independent.
    double coupling = 1;       ///< That, over the size that their average supports.
};

struct agreement {
    double rhat = 0;
    double time = 1; ///< The autocorrelation time within halves of walkers.
};

/// All that the verdict needs of one quantity. What counts as significant depends on how many
/// quantities there are, so nothing here is judged yet.
struct quantity_record {
    std::string name;
    double steps = 0;
    double walkers = 0;
    double time = 1; ///< Of the bulk.

    static constexpr std::array aspects{"the bulk", "the lower tail", "the upper tail",
                                        "the spread", "the sd"};
    std::array<effective_size, aspects.size()> sizes{};
    std::array<agreement, 2> agreements{}; ///< In location, and in spread.

    std::vector<Index> idle{};
    std::vector<Index> apart{};
    std::array<departure, 2> drifts{};
    std::array<departure, 2> odd_walkers{};
    departure divergences{};

    part_tallies parts{};
    double median = 0; ///< From the parts' origin.
    bool heavy_tails = false;
    bool power_tails = false; ///< So heavy that the sd has no standard error.
};

} // namespace jeffreys::detail
