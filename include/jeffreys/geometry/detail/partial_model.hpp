#pragma once

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/detail/parameter_map.hpp>

namespace jeffreys::detail {

/// A model on the way: which parameters are left, where they may lie, and their best values.
struct partial_model {
    parameter_map rules;
    box region;
    vector fit;
    double chi_squared = 0;
    bool converged = true;
};

} // namespace jeffreys::detail
