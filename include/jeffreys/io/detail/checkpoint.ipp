#pragma once

#include <jeffreys/io/checkpoint.hpp>
#include <jeffreys/io/detail/checkpoint_fields.hpp>

namespace jeffreys {

JEFFREYS_INLINE void save_checkpoint(const std::filesystem::path& path, const checkpoint& saved) {
    tensor_file file;
    const auto put = [&](const char* name, const auto& values) {
        file.tensors[name] = {{values.rows(), values.cols()}, values};
    };
    detail::for_each_array(saved.state, put);
    detail::put_optional_parts(file, "", saved.state);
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
    if (!saved.state.constraints.empty()) {
        detail::put_constraints(file, saved.state.constraints);
    }
    file.metadata["checksum"] = detail::checksum_of(file);
    write_safetensors(path, file);
}

JEFFREYS_INLINE checkpoint load_checkpoint(const std::filesystem::path& path) {
    tensor_file file = read_safetensors(path);
    const auto check = [&](bool condition) {
        detail::require(condition, path.string(),
                        ": the checkpoint is damaged; restore it from a copy, or start a new run");
    };
    check(file.metadata.contains("checkpoint_version"));
    const std::string version = file.metadata["checkpoint_version"];
    detail::require(version == "1" || version == detail::checkpoint_version, path.string(),
                    ": it has checkpoint format ", detail::in_quotes(version),
                    ", and this version reads up to ", detail::checkpoint_version,
                    "; update jeffreys");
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
    if (file.tensors.contains("constraints")) {
        loaded.state.constraints = detail::get_constraints(file);
        check(loaded.state.constraints.free_dimension() == loaded.state.dimension());
    }
    check(detail::get_optional_parts(file, "", loaded.state));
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
