#pragma once

// An unfinished regression as a safetensors file; docs/regression.md has the format.

#include <jeffreys/bayes/detail/regression_state.hpp>
#include <jeffreys/bayes/predictions.hpp>
#include <jeffreys/io/detail/checkpoint_fields.hpp>
#include <jeffreys/io/detail/region_json.hpp>
#include <jeffreys/io/safetensors.hpp>

#include <filesystem>
#include <string>

namespace jeffreys::detail {

struct regression_checkpoint {
    json settings{}; ///< What a resume may not change.
    regression_state fit{};
    prediction_sums sums{};
    double seconds = 0; ///< Spent fitting so far.
    double warmup_seconds = 0;
};

inline constexpr const char* regression_version_key = "jeffreys.regression_version";
inline constexpr const char* regression_version = "1";

/// Calls array(name, values) and numbers(name, values...) for all but the settings and the rows
/// that the fit has kept.
void for_each_part(std::convertible_to<const regression_checkpoint&> auto& saved,
                   const std::copy_constructible auto& array,
                   const std::copy_constructible auto& numbers) {
    auto& fit = saved.fit;
    numbers("seconds", saved.seconds, saved.warmup_seconds);
    numbers("attempts", fit.climbs, fit.sharpenings, fit.slowings, fit.noise_raised,
            fit.earlier_steps, fit.earlier_evaluations);
    for (const auto& [name, one] : {std::pair("current.", &fit.current), {"best.", &fit.best}}) {
        array(text(name, "point"), one->point);
        array(text(name, "gradient"), one->gradient);
        array(text(name, "spread"), one->spread);
        numbers(text(name, "numbers"), one->value, one->steps, one->ended, one->converged);
    }
    array("residuals", fit.residuals);
    array("start", fit.start);
    for_each_array(fit.walk,
                   [&](const char* name, auto& values) { array(text("walk.", name), values); });
    std::apply([&](auto*... counts) { numbers("walk.counts", *counts...); }, counts_of(fit.walk));
    numbers("sums.count", saved.sums.count);
    array("sums.mean", saved.sums.mean);
    array("sums.squares", saved.sums.squares);
    array("sums.noise_squares", saved.sums.noise_squares);
    array("sums.log_densities", saved.sums.log_densities);
}

inline tensor_file regression_tensors(const regression_checkpoint& saved) {
    tensor_file file;
    const auto array = [&](const std::string& name, const matrix_view& values) {
        file.tensors[name] = {{values.rows(), values.cols()}, values};
    };
    for_each_part(saved, array, [&](const std::string& name, auto... values) {
        const std::array list{static_cast<double>(values)...};
        array(name, matrix::Map(list.data(), std::ssize(list), 1));
    });
    array("kept", matrix::Map(saved.fit.kept.data(), std::ssize(saved.fit.kept), 1));
    put_optional_parts(file, "walk.", saved.fit.walk);
    file.metadata = {{regression_version_key, regression_version},
                     {"settings", saved.settings.dump()}};
    file.metadata["checksum"] = checksum_of(file);
    return file;
}

inline regression_checkpoint load_regression(const std::filesystem::path& path) {
    tensor_file file = read_safetensors(path);
    const auto check = [&](bool condition) {
        require(condition, path.string(),
                ": the checkpoint is damaged; restore it from a copy, or remove it");
    };
    check(file.metadata.contains(regression_version_key));
    require(file.metadata[regression_version_key] == regression_version, path.string(),
            ": it has checkpoint format ", in_quotes(file.metadata[regression_version_key]),
            ", and this version reads ", regression_version, "; update jeffreys");
    check(file.metadata["checksum"] == checksum_of(file));

    regression_checkpoint loaded{json::parse(file.metadata["settings"], nullptr, false)};
    const auto array = [&](const std::string& name, auto& values) {
        check(file.tensors.contains(name) &&
              (values.ColsAtCompileTime != 1 || file.tensors[name].values.cols() == 1));
        values = file.tensors[name].values;
    };
    vector list;
    for_each_part(loaded, array,
                  [&]<class... Numbers>(const std::string& name, Numbers&... values) {
                      array(name, list);
                      check(list.size() == sizeof...(values));
                      Index i = 0;
                      ((check(std::floating_point<Numbers> || (list[i] >= 0 && list[i] < 0x1p60)),
                        values = static_cast<Numbers>(list[i++])),
                       ...);
                  });
    array("kept", list);
    loaded.fit.kept.assign(list.begin(), list.end());
    sampler_state& walk = loaded.fit.walk;
    check(loaded.settings.is_object() && (walk.rungs() == 0 || is_consistent(walk)) &&
          get_optional_parts(file, "walk.", walk));
    walk.walkers.reference.blobs.resize(walk.walkers.size(), 0);
    return loaded;
}

} // namespace jeffreys::detail
