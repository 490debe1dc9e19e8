#pragma once

// A checkpoint is a safetensors file; docs/long-runs.md has the format.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/safetensors.hpp>
#include <jeffreys/sampling/state.hpp>

#include <filesystem>
#include <map>
#include <string>

namespace jeffreys {

struct checkpoint {
    sampler_state state;
    std::map<std::string, std::string> settings{}; ///< What a resume may not change.
    double seconds = 0;                            ///< Spent sampling so far.
};

/// Replaces the file in one step, so that a crash leaves the old checkpoint or the new one.
void save_checkpoint(const std::filesystem::path& path, const checkpoint& saved);

checkpoint load_checkpoint(const std::filesystem::path& path);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/io/detail/checkpoint.ipp>
#endif
