#pragma once

#include <jeffreys/sampling/moves/hamiltonian_options.hpp>

namespace jeffreys {

struct guided_options {
    double unguided_share = 0.15; ///< Of the steps, which a guide cannot lead astray.
    double guide_cost = 0.02;     ///< Of a gradient, in true values, unless the guide has `cost()`.
    hamiltonian_options paths{.target_acceptance = 0.55};

    bool operator==(const guided_options&) const = default;
};

} // namespace jeffreys
