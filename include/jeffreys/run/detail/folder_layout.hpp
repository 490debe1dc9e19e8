#pragma once

// The names in a run folder.

#include <jeffreys/core/error.hpp>

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

namespace jeffreys::detail {

inline constexpr const char* checkpoint_name = "checkpoint.safetensors";
inline constexpr const char* summary_name = "summary.json";

/// A run keeps these names for its whole life, whatever their files come to hold.
inline constexpr std::array reserved_names{
    summary_name,   "autocorrelation.npy", "widths.safetensors", "chain.npy",
    "log_prob.npy", "log_likelihood.npy",  checkpoint_name};

/// Every other file of a run describes the chain, and must go before the chain changes.
inline bool outlasts_a_resume(std::string_view name) {
    constexpr std::array names{"chain.npy",      "log_prob.npy",      "log_likelihood.npy",
                               "blobs.npy",      "model.safetensors", "data.npy",
                               "data_codes.npy", checkpoint_name};
    return std::ranges::find(names, name) != names.end();
}

inline bool holds_run(const std::filesystem::path& folder) {
    return exists(folder / checkpoint_name) || // a chain.npy alone may be anyone's
           (exists(folder / "chain.npy") && exists(folder / "log_prob.npy") &&
            exists(folder / "log_likelihood.npy"));
}

inline std::filesystem::path checked_run(const std::filesystem::path& folder) {
    require(holds_run(folder), folder.string(),
            " is not a run folder: it has no checkpoint; give the folder that a run wrote");
    return folder;
}

} // namespace jeffreys::detail
