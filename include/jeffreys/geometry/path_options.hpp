#pragma once

#include <jeffreys/core/types.hpp>

#include <cstdint>

namespace jeffreys {

struct path_options {
    double tolerance = 1e-3; ///< Of a length, relative.
    /// The straight line, then the route through a neighbour graph, then lines bent at random.
    Index starts = 3;
    Index max_knots = 2000;
    /// Codes for the graph, one a row. Without any it takes draws from the region, if it is proper.
    matrix samples{};
    Index graph_size = 256; ///< The most samples that it uses.
    std::uint64_t seed = 0;
};

} // namespace jeffreys
