#pragma once

#include <jeffreys/core/types.hpp>

#include <map>
#include <string>

namespace jeffreys {

/// Which model a run sampled.
struct model_record {
    std::string file{};        ///< Its copy in the run's folder; empty if it has none.
    std::string fingerprint{}; ///< Changes with its weights.

    // Of a graph: the tensors between which it was cut, and those that were held constant.
    std::string input{};
    std::string output{};
    std::map<std::string, vector> fixed{};
};

} // namespace jeffreys
