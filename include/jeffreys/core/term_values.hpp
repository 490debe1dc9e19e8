#pragma once

#include <jeffreys/core/types.hpp>

namespace jeffreys {

/// One term of a density at many points. `gradients` and `blobs` have no columns when unused.
struct term_values {
    vector values;
    matrix gradients;
    matrix blobs;
};

} // namespace jeffreys
