#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/dense_layer.hpp>
#include <jeffreys/training/options.hpp>

#include <map>
#include <string>
#include <vector>

namespace jeffreys {

/// All that training needs to go on after an epoch. The default starts afresh.
struct training_state {
    std::map<std::string, std::string> settings{}; ///< which must stay the same
    Index stage = 0;
    Index epoch = 0; ///< finished in that stage
    /// The weights and biases of each earlier stage, then those of this one and their two moments.
    std::vector<float> numbers{};
};

} // namespace jeffreys
