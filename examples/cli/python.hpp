#pragma once

// Finds the package that draws, and a Python that can run it.

#include <jeffreys/core/error.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

extern "C" char** environ;

namespace cli {

/// Runs a program with no shell between, and returns its exit status, or -1 if it has none.
inline int run_program(std::vector<std::string> words, bool silent) {
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) {
        arguments.push_back(word.data());
    }
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (silent) {
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
        posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    }
    pid_t child = 0;
    const bool started =
        posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    int status = -1;
    while (started && waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return started && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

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

/// The program that draws a run folder, as the words that start it.
inline std::vector<std::string> find_drawing_program() {
    const auto package = own_executable().parent_path().parent_path() / "share/jeffreys/figures";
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
            return {python, "-B", package / "draw.py"};
        }
    }
    throw jeffreys::error(
        (chosen != nullptr ? "JEFFREYS_PYTHON names '" + std::string(chosen) + "', which lacks"
                           : std::string("no python3 on the path has")) +
        " matplotlib 3.6 or later; install it (apt install python3-matplotlib, or pip install "
        "matplotlib), or name a Python that has it in JEFFREYS_PYTHON");
}

} // namespace cli
