#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/density/noise_floor.hpp>
#include <jeffreys/geometry/convergence.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/io/run_folder.hpp>
#include <jeffreys/io/stored_chain.hpp>
#include <jeffreys/io/widths_file.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <type_traits>

namespace jeffreys::detail {

template <class Sampler>
concept manifold_sampler = any_sampler<Sampler> && requires(const Sampler& some) {
    requires decoder<std::remove_cvref_t<decltype(some.target().decoder())>>;
};

/// The mean of the tempered term on the coldest rung, from at most 16,384 means of blocks of steps.
template <chain_source Source>
estimate mean_log_volume(const Source& source) {
    const Index length = divide_up(source.steps(), 16'384);
    matrix means(source.steps() / length, source.walkers());
    for (Index i = 0; i < means.rows(); ++i) {
        const Index first = source.steps() - (means.rows() - i) * length;
        means.row(i) =
            source.read_log_likelihood(first, length).leftCols(means.cols()).colwise().mean();
    }
    return mean_estimate(means);
}

struct manifold_result {
    run_summary summary;
    std::optional<manifold_widths> widths; // none without samples
};

/// Measures the stored chain's manifold, stores its widths, and fills in the summary.
template <manifold_sampler Sampler, progress_callback Progress>
manifold_result measure_manifold(const std::filesystem::path& folder,
                                 const folder_run<Sampler>& run, const Sampler& some,
                                 const matrix_view& codes, Progress&& progress) {
    const stored_chain stored(folder);
    if (stored.steps() * stored.walkers() < 2) {
        return {run.summarise(stored, diagnose(stored, run.parameter_names())), std::nullopt};
    }
    const auto& map = some.target().decoder();
    const auto& area = some.target().reference();
    const manifold_widths widths = principal_widths(map, stored, {}, some.runner(), progress);
    write_widths(folder, widths);
    run_summary summary = run.summarise(
        stored, diagnose_manifold(map, area, stored, widths, run.parameter_names(), some.runner()));

    json& out = summary.contents;
    const auto put = [&](const std::string& key, const estimate& found) {
        out[key] = found.value;
        out[key + "_error"] = found.error;
    };
    out["widths"] = json_list(widths.widths);
    out["width_errors"] = json_list(widths.width_errors);
    if (widths.ratio) {
        put("width_ratio", *widths.ratio);
    }
    put("mean_log_volume", mean_log_volume(stored));
    if (codes.rows() > 0) {
        out["radius_ratio"] = radius_ratio(map, widths, codes);
    }
    if constexpr (inexact_decoder<std::remove_cvref_t<decltype(map)>>) {
        out["noise_floor_share"] = noise_floor_share(map, stored);
    }
    if (const json evidence = out["log_evidence"];
        evidence.is_object() && evidence["stepping_stones"]["value"].is_number()) {
        put("log_total_volume",
            {evidence["stepping_stones"]["value"].get<double>() + area.log_volume(),
             evidence["stepping_stones"]["error"].get<double>()});
    }
    return {summary, widths};
}

} // namespace jeffreys::detail
