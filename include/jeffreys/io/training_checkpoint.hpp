#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/safetensors.hpp>
#include <jeffreys/training/training_state.hpp>

#include <filesystem>
#include <utility>

namespace jeffreys {
namespace detail {

inline constexpr const char* training_version_key = "jeffreys.training_version";

} // namespace detail

/// Writes a safetensors file, and renames it into place.
inline void save_training(const std::filesystem::path& path, const training_state& state) {
    const Index count = std::ssize(state.numbers);
    tensor_file file{{}, state.settings};
    file.metadata[detail::training_version_key] = "1";
    file.tensors["position"] = {
        {2}, vector{{static_cast<double>(state.stage), static_cast<double>(state.epoch)}}};
    file.tensors["numbers"] = {{count},
                               vector_of<float>::Map(state.numbers.data(), count).cast<double>(),
                               number_type::f32};
    write_safetensors(path, file);
}

inline training_state load_training(const std::filesystem::path& path) {
    tensor_file file = read_safetensors(path);
    const auto version = file.metadata.extract(detail::training_version_key);
    const matrix& position = file.tensors["position"].values;
    const tensor& numbers = file.tensors["numbers"];
    detail::require(version && version.mapped() == "1" && !file.metadata.empty() &&
                        numbers.type == number_type::f32 && position.size() == 2 &&
                        (position.array().abs() < 1e9).all(),
                    path.string(), " is not a training checkpoint of format version 1; remove it ",
                    "to train afresh");
    training_state state{std::move(file.metadata), static_cast<Index>(position(0)),
                         static_cast<Index>(position(1))};
    state.numbers.resize(numbers.values.size());
    matrix_of<float>::Map(state.numbers.data(), numbers.values.rows(), numbers.values.cols()) =
        numbers.values.cast<float>();
    return state;
}

} // namespace jeffreys
