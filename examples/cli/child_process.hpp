#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/sampling/stop_on_signal.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <string>
#include <thread>
#include <vector>

extern "C" char** environ;

namespace cli {

/// Starts a program in a process group of its own, with `input` as its standard input. Returns 0 if
/// it cannot.
inline pid_t start_program(std::vector<std::string> words, int input, bool silent) {
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) {
        arguments.push_back(word.data());
    }
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (silent) {
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
        posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    pid_t child = 0;
    const int failure =
        posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure == 0 ? child : 0;
}

/// Runs a program with no shell between, and returns its exit status, or -1 if it has none. A
/// signal that stops the job ends the program and its children. Its input is a pipe that closes
/// when this process dies, which tells it of a signal that cannot be caught.
inline int run_program(std::vector<std::string> words, bool silent) {
    std::array<int, 2> lifeline{};
    if (pipe(lifeline.data()) != 0) {
        return -1;
    }
    fcntl(lifeline[1], F_SETFD, FD_CLOEXEC);
    const pid_t child = start_program(std::move(words), lifeline[0], silent);
    int status = -1;
    while (child > 0 && waitpid(child, &status, WNOHANG) == 0) {
        if (jeffreys::stop_on_signal::received() != 0) {
            kill(-child, SIGKILL);
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    close(lifeline[0]);
    close(lifeline[1]);
    if (jeffreys::stop_on_signal::received() != 0) {
        throw jeffreys::interrupted();
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

} // namespace cli
