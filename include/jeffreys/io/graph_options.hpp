#pragma once

#include <jeffreys/core/types.hpp>

#include <map>
#include <string>

namespace jeffreys {

/// Which part of a file's graph is the decoder. Any tensor's name may be given.
struct graph_options {
    std::string input = {};  ///< The code. By default the one input that is not fixed.
    std::string output = {}; ///< By default the one output that depends on the code.
    std::map<std::string, vector> fixed =
        {}; ///< Tensors that are held constant, for one point, row-major.
};

} // namespace jeffreys
