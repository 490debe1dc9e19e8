#pragma once

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/safetensors.hpp>
#include <jeffreys/model/network.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace jeffreys {

struct model {
    network<float> decoder;
    std::optional<network<float>> encoder = {};
    matrix codes = {};                      ///< encoded data, one a row; may be empty
    std::optional<box> bounds = {};         ///< where codes can lie
    std::optional<int> label = {};          ///< the one class of examples that it was trained on
    std::vector<std::string> warnings = {}; ///< from loading; not saved
};

/// Comma-separated lists that override the file's metadata, where they are not empty.
struct model_options {
    std::string decoder = {}; ///< layer names in the order they run, or the name of a Sequential
    std::string activations = {};
    std::string encoder = {};
    std::string encoder_activations = {};
    bool check = true; ///< compare with the inputs and outputs that the file may store
};

/// Reads a PyTorch state dict in a safetensors file; docs/files.md has the conventions.
/// Only the tensors that are used are read.
model load_model(const std::filesystem::path& path, const model_options& options = {});

namespace detail {

/// What save_model writes to `path`.
tensor_file model_tensors(const std::filesystem::path& path, const model& saved);

} // namespace detail

/// Writes a file that load_model reads back exactly, with no options.
void save_model(const std::filesystem::path& path, const model& saved);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/io/detail/model_file.ipp>
#endif
