#pragma once

// Each file in this folder is a libFuzzer target; docs/files.md has the command that runs one.

#include <jeffreys/core/error.hpp>

#include <unistd.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

namespace fuzzing {

/// Gives `read` a file of these bytes. It may refuse them; anything else that it throws is a fault.
template <std::invocable<const std::filesystem::path&> Reader>
int read_as_file(const std::uint8_t* data, std::size_t size, const Reader& read) {
    static const auto path =
        std::filesystem::temp_directory_path() / ("jeffreys-fuzz-" + std::to_string(getpid()));
    std::ofstream(path, std::ios::binary)
        .write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size));
    try {
        read(path);
    } catch (const jeffreys::input_error&) { // NOLINT(bugprone-empty-catch)
    }
    std::filesystem::remove(path);
    return 0;
}

} // namespace fuzzing
