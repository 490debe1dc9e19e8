#pragma once

// A checkpoint is a safetensors file; docs/long-runs.md has the format.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/safetensors.hpp>
#include <jeffreys/sampling/state.hpp>

#include <boost/crc.hpp>
#include <nlohmann/json.hpp>

#include <array>
#include <concepts>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace jeffreys {

struct checkpoint {
    sampler_state state;
    std::map<std::string, std::string> settings{}; ///< What a resume may not change.
    double seconds = 0;                            ///< Spent sampling so far.
};

namespace detail {

inline constexpr const char* checkpoint_version = "1";
inline constexpr std::string_view setting_prefix = "setting.";

inline std::string valid_utf8(const std::string& words) {
    using nlohmann::json;
    return json::parse(json(words).dump(-1, ' ', false, json::error_handler_t::replace));
}

/// Calls visit(name, array) for every array of a state.
void for_each_array(std::convertible_to<const sampler_state&> auto& state,
                    const std::copy_constructible auto& visit) {
    visit("points", state.walkers.points);
    visit("reference", state.walkers.reference.values);
    visit("reference_gradients", state.walkers.reference.gradients);
    visit("tempered", state.walkers.tempered.values);
    visit("tempered_gradients", state.walkers.tempered.gradients);
    visit("blobs", state.walkers.tempered.blobs);
    visit("betas", state.betas);
    visit("tuning", state.tuning);
    visit("accepted", state.accepted);
    visit("swapped", state.swapped);
    visit("journey", state.journey);
    if (state.rungs() > 1) {
        visit("replicas", state.replicas);
        visit("visits", state.visits);
    }
}

auto counts_of(std::convertible_to<const sampler_state&> auto& state) {
    return std::array{&state.plan.warmup, &state.plan.steps,  &state.plan.thin,
                      &state.step,        &state.evaluations, &state.failures,
                      &state.round_trips, &state.divergences};
}

/// CRC-32 of every name, shape, value and metadata string but the checksum itself.
inline std::string checksum_of(const tensor_file& file) {
    boost::crc_32_type crc;
    const auto add = [&](const std::string& words) {
        crc.process_bytes(words.c_str(), words.size() + 1);
    };
    for (const auto& [name, item] : file.tensors) {
        add(name + shape_text(item.shape));
        crc.process_bytes(item.values.data(), sizeof(double) * item.values.size());
    }
    for (const auto& [key, value] : file.metadata) {
        if (key != "checksum") {
            add(key);
            add(value);
        }
    }
    return std::to_string(crc.checksum());
}

inline bool is_consistent(const sampler_state& state) {
    const walker_set& set = state.walkers;
    const Index rows = set.size();
    const Index gradient_size = set.tempered.gradients.cols();
    bool consistent = state.rungs() > 0 && rows > 0 && rows % state.rungs() == 0 &&
                      state.dimension() > 0 && state.plan.thin > 0 &&
                      state.tuning.rows() == state.rungs() &&
                      state.swapped.size() == state.rungs() - 1 &&
                      set.reference.gradients.cols() == gradient_size &&
                      (gradient_size == 0 || gradient_size == state.dimension());
    for (const Index length :
         {set.reference.values.size(), set.reference.gradients.rows(), set.tempered.values.size(),
          set.tempered.gradients.rows(), set.tempered.blobs.rows(), state.accepted.size(),
          state.journey.size()}) {
        consistent = consistent && length == rows;
    }
    const auto replicas = state.replicas.array();
    return consistent &&
           (state.rungs() == 1 || (replicas.size() == rows && state.visits.rows() == rows &&
                                   state.visits.cols() == 1 + 2 * state.dimension() &&
                                   (replicas >= 0 && replicas < static_cast<double>(rows)).all()));
}

} // namespace detail

/// Replaces the file in one step, so that a crash leaves the old checkpoint or the new one.
inline void save_checkpoint(const std::filesystem::path& path, const checkpoint& saved) {
    tensor_file file;
    const auto put = [&](const char* name, const auto& values) {
        file.tensors[name] = {{values.rows(), values.cols()}, values};
    };
    detail::for_each_array(saved.state, put);
    const auto counts = detail::counts_of(saved.state);
    vector numbers(counts.size());
    for (Index i = 0; i < numbers.size(); ++i) {
        numbers[i] = static_cast<double>(*counts[i]);
    }
    put("counts", numbers);
    put("seconds", vector{{saved.seconds}});
    for (const auto& [key, value] : saved.settings) { // as the file's JSON header will hold them
        file.metadata[detail::valid_utf8(std::string(detail::setting_prefix) + key)] =
            detail::valid_utf8(value);
    }
    file.metadata["checkpoint_version"] = detail::checkpoint_version;
    file.metadata["checksum"] = detail::checksum_of(file);
    write_safetensors(path, file);
}

inline checkpoint load_checkpoint(const std::filesystem::path& path) {
    tensor_file file = read_safetensors(path);
    const auto check = [&](bool condition) {
        detail::require(condition, path.string(),
                        ": the checkpoint is damaged; restore it from a copy, or start a new run");
    };
    check(file.metadata.contains("checkpoint_version"));
    detail::require(file.metadata["checkpoint_version"] == detail::checkpoint_version,
                    path.string(), ": it has checkpoint format ",
                    detail::in_quotes(file.metadata["checkpoint_version"]),
                    ", and this version reads ", detail::checkpoint_version, "; update jeffreys");
    check(file.metadata["checksum"] == detail::checksum_of(file));

    checkpoint loaded;
    const auto get = [&](const char* name, auto& values) {
        check(file.tensors.contains(name) &&
              (values.ColsAtCompileTime != 1 || file.tensors[name].values.cols() == 1));
        values = file.tensors[name].values;
    };
    detail::for_each_array(loaded.state, get);
    const auto counts = detail::counts_of(loaded.state);
    vector numbers;
    get("counts", numbers);
    check(numbers.size() == std::ssize(counts) &&
          (numbers.array() >= 0 && numbers.array() < 0x1p60).all());
    for (Index i = 0; i < numbers.size(); ++i) {
        *counts[i] = static_cast<Index>(numbers[i]);
    }
    get("seconds", numbers);
    check(numbers.size() == 1 && detail::is_consistent(loaded.state));
    loaded.seconds = numbers[0];
    loaded.state.walkers.reference.blobs.resize(loaded.state.walkers.size(), 0);
    for (const auto& [key, value] : file.metadata) {
        if (key.starts_with(detail::setting_prefix)) {
            loaded.settings[key.substr(detail::setting_prefix.size())] = value;
        }
    }
    return loaded;
}

} // namespace jeffreys
