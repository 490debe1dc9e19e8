#pragma once

#include <jeffreys/statistics/verdict.hpp>

#include <chrono>
#include <iostream>
#include <string>
#include <vector>

namespace jeffreys {

struct folder_options {
    bool resume = false; ///< Go on from the folder's checkpoint, or start afresh if it has no run.
    bool overwrite = false; ///< Replace an earlier run, unless it is being resumed.
    std::vector<std::string> parameter_names{};
    std::vector<std::string> blob_names{};
    std::chrono::duration<double> checkpoint_interval = std::chrono::seconds(30);
    /// How far the stored walkers' log densities may have moved at a resume, relative to their
    /// size.
    double density_tolerance = 1e-9;
    /// For the disk space, and what a resume found; may be null.
    std::ostream* notices = &std::clog;
    convergence_criteria criteria{}; ///< For the verdict. A resume may change them.
};

} // namespace jeffreys
