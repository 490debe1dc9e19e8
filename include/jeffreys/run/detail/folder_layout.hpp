#pragma once

// The names in a run folder.

#include <algorithm>
#include <array>
#include <string_view>

namespace jeffreys::detail {

inline constexpr const char* checkpoint_name = "checkpoint.safetensors";
inline constexpr const char* summary_name = "summary.json";
inline constexpr const char* reduction_name = "reduction/steps.json";
inline constexpr const char* network_name = "model.safetensors";
inline constexpr const char* graph_name = "model.onnx";
inline constexpr const char* kept_outputs_name = "sampled_outputs.npy";
inline constexpr const char* classes_name = "data_classes.npy";

/// A run keeps these names for its whole life, whatever their files come to hold.
inline constexpr std::array reserved_names{
    summary_name,   "autocorrelation.npy", "widths.safetensors", "chain.npy",
    "log_prob.npy", "log_likelihood.npy",  checkpoint_name};

/// Every other file of a run describes the chain, and must go before the chain changes.
inline bool outlasts_a_resume(std::string_view name) {
    constexpr std::array names{"chain.npy",  "log_prob.npy", "log_likelihood.npy", "blobs.npy",
                               network_name, graph_name,     "data.npy",           "data_codes.npy",
                               classes_name, checkpoint_name};
    return name == reduction_name || name == kept_outputs_name ||
           std::ranges::find(names, name) != names.end();
}

} // namespace jeffreys::detail
