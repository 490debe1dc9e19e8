#pragma once

#include <jeffreys/geometry/geodesic_path.hpp>

#include <string>
#include <vector>

namespace jeffreys {

struct fan_options {
    Index rays = 32;
    geodesic_options path{.tolerance = 1e-6};
    std::vector<std::string> parameter_names{};
};

} // namespace jeffreys
