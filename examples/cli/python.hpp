#pragma once

// Finds the package that draws, and a Python that can run it.

#include "child_process.hpp"

#include <jeffreys/core/error.hpp>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#ifndef JEFFREYS_FIGURES // from the tool's folder; a wheel has them elsewhere
#define JEFFREYS_FIGURES "../share/jeffreys/figures"
#endif

namespace cli {

inline std::filesystem::path own_executable() {
#ifdef __APPLE__
    std::string path(4096, '\0');
    auto size = static_cast<std::uint32_t>(path.size());
    _NSGetExecutablePath(path.data(), &size);
    return std::filesystem::canonical(path.c_str());
#else
    return std::filesystem::canonical("/proc/self/exe");
#endif
}

/// One of the scripts that draw, as the words that start it.
inline std::vector<std::string> find_drawing_program(const char* script) {
    const auto package = (own_executable().parent_path() / JEFFREYS_FIGURES).lexically_normal();
    if (!exists(package / "draw.py")) {
        throw jeffreys::error("the package that draws is not at " + package.string() +
                              "; install the tool with cmake --install, which puts it there");
    }
    const char* chosen = std::getenv("JEFFREYS_PYTHON");
    std::vector<std::string> candidates;
    if (chosen != nullptr) {
        candidates = {chosen};
    } else {
        const char* path = std::getenv("PATH");
        std::istringstream folders(std::string(path != nullptr ? path : "") + ":/usr/bin");
        for (std::string folder; std::getline(folders, folder, ':');) {
            if (folder.starts_with('/')) {
                candidates.push_back(folder + "/python3");
            }
        }
    }
    // Both are scripts, since -c and -m would import from the caller's folder.
    for (const std::string& python : candidates) {
        if (run_program({python, "-B", package / "probe.py"}, true) == 0) {
            return {python, "-B", package / script};
        }
    }
    throw jeffreys::error(
        (chosen != nullptr ? "JEFFREYS_PYTHON names '" + std::string(chosen) + "', which lacks"
                           : std::string("no python3 on the path has")) +
        " matplotlib 3.6 or later; install it (apt install python3-matplotlib, or pip install "
        "matplotlib), or name a Python that has it in JEFFREYS_PYTHON");
}

} // namespace cli
