#pragma once

// The names in a run folder.

#include <array>
#include <filesystem>

namespace jeffreys::detail {

inline constexpr const char* checkpoint_name = "checkpoint.safetensors";

/// What describes the chain, and must go before the chain changes.
inline constexpr std::array derived_names{
    "summary.json", "report.html", "autocorrelation.npy", "widths.safetensors", "figures",
    "overview",     "geometry"};

inline constexpr std::array stored_names{
    "chain.npy",         "log_prob.npy", "log_likelihood.npy", "blobs.npy",
    "model.safetensors", "data.npy",     "data_codes.npy",     checkpoint_name};

inline bool holds_run(const std::filesystem::path& folder) {
    return exists(folder / checkpoint_name) || // a chain.npy alone may be anyone's
           (exists(folder / "chain.npy") && exists(folder / "log_prob.npy") &&
            exists(folder / "log_likelihood.npy"));
}

} // namespace jeffreys::detail
