#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/io/file.hpp>

#include <filesystem>

namespace cli {

/// Refuses, before any work is done, a file that cannot be written or that exists unasked.
inline void require_writable(const std::filesystem::path& path, bool overwrite) {
    jeffreys::detail::require(path.has_filename(), "'", path.string(),
                              "' is not the name of a file to write; give one");
    const jeffreys::detail::replacement_file trial(path);
    jeffreys::detail::require(overwrite || !std::filesystem::exists(path), path.string(),
                              " exists; choose another name, or add --overwrite to replace it");
}

/// Refuses to write a result over an input or over another result.
inline void require_distinct(const std::filesystem::path& output,
                             const std::filesystem::path& other) {
    const auto resolved = [](const auto& path) {
        return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
    };
    jeffreys::detail::require(resolved(output) != resolved(other), output.string(),
                              " is given for two purposes; choose another name for the result");
}

} // namespace cli
