#pragma once

// Other programs use the names that a run does, so a run's files are told by what they hold.

#include <jeffreys/io/detail/npy_header.hpp>
#include <jeffreys/io/detail/safetensors_header.hpp>
#include <jeffreys/run/detail/folder_layout.hpp>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jeffreys::detail {

inline constexpr const char* model_mark = "jeffreys.format_version";

/// Nothing unless it is a whole safetensors file.
inline std::optional<std::map<std::string, std::string>>
metadata_of(const std::filesystem::path& path) {
    try {
        return safetensors_header(path).metadata();
    } catch (const input_error&) {
        return std::nullopt;
    }
}

inline bool has_metadata(const std::filesystem::path& path, const char* key) {
    const auto metadata = metadata_of(path);
    return metadata && metadata->contains(key);
}

/// Empty unless it is an npy file.
inline std::vector<Index> declared_shape(const std::filesystem::path& path) {
    try {
        return read_npy_layout(input_file(path)).shape;
    } catch (const input_error&) {
        return {};
    }
}

/// Empty unless it is a file that can be read.
inline std::string leading_text(const std::filesystem::path& path) {
    try {
        return input_file(path).start(Index{1} << 24);
    } catch (const input_error&) {
        return {};
    }
}

inline bool has_json_key(const std::filesystem::path& path, const char* key) {
    return leading_text(path).find(text('"', key, '"')) != std::string::npos;
}

/// Whether it is a run's copy of an ONNX file, which ends with this key.
inline bool is_saved_graph(const std::filesystem::path& path) {
    try {
        const input_file file(path);
        const Index tail = std::min<Index>(file.size(), 64);
        return file.read(file.size() - tail, tail).find("jeffreys.cut.version") !=
               std::string::npos;
    } catch (const input_error&) {
        return false;
    }
}

inline bool is_run_checkpoint(const std::filesystem::path& path) {
    return has_metadata(path, "checkpoint_version") && has_metadata(path, "checksum");
}

/// Whether a file under a reserved name is whole, yet no run's. A damaged one may be the run's.
inline bool is_foreign(const std::filesystem::path& folder, std::string_view name) {
    const auto path = folder / name;
    if (name == checkpoint_name) {
        return metadata_of(path) && !is_run_checkpoint(path);
    }
    return name == summary_name && !has_json_key(path, "parameter_names") &&
           nlohmann::json::accept(leading_text(path));
}

/// Whole or damaged.
inline bool has_checkpoint(const std::filesystem::path& folder) {
    return exists(folder / checkpoint_name) && !is_foreign(folder, checkpoint_name);
}

/// Steps by walkers, by coordinates in the chain, and by rungs between the two in the likelihoods.
inline bool has_chain_files(const std::filesystem::path& folder) {
    const auto chain = declared_shape(folder / "chain.npy");
    const auto log_prob = declared_shape(folder / "log_prob.npy");
    const auto likelihood = declared_shape(folder / "log_likelihood.npy");
    return chain.size() == 3 && log_prob.size() == 2 && likelihood.size() == 3 &&
           log_prob[1] == chain[1] && likelihood[2] == chain[1];
}

/// Whether the checkpoint's walkers have blobs, so that the run wrote blobs.npy.
inline bool has_blobs(const std::filesystem::path& folder) {
    if (!is_run_checkpoint(folder / checkpoint_name)) {
        return false;
    }
    const safetensors_header header(folder / checkpoint_name);
    const auto blobs = header.entries().find("blobs");
    return blobs != header.entries().end() && product(blobs->second.shape) > 0;
}

inline bool holds_run(const std::filesystem::path& folder) {
    return is_run_checkpoint(folder / checkpoint_name) || has_chain_files(folder);
}

inline std::filesystem::path checked_run(const std::filesystem::path& folder) {
    require(
        has_checkpoint(folder) || has_chain_files(folder), folder.string(),
        " is not a run folder: it has no checkpoint of a run; give the folder that a run wrote");
    return folder;
}

} // namespace jeffreys::detail
