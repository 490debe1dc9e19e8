#pragma once

#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/reduction_table.hpp>

#include <functional>

namespace jeffreys {

struct reduce_options {
    /// A limit is refused if a likelihood-ratio test at this level prefers the model before it, or
    /// the full one. 0 refuses none.
    double significance = 0.05;
    Index fewest_parameters = 1;
    Index directions = 3;    ///< How many of the sloppiest get geodesics at each step.
    double tolerance = 1e-3; ///< A change in the outputs that counts as none, in units of noise.
    std::function<void(const reduction_step&)> observer{}; ///< Told of each step as it is found.
};

} // namespace jeffreys
