#pragma once

// Reads back what a run sampled.

#include <jeffreys/density/with_volume.hpp>
#include <jeffreys/io/detail/region_json.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/report/report_options.hpp>
#include <jeffreys/run/detail/folder_layout.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/run_summary.hpp>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

namespace jeffreys::detail {

struct reported_run {
    std::vector<std::string> names{};
    json region{};
    volume_options volume{};
    const char* model_name = network_name;
    std::string headline{};   ///< Empty in a summary of release 0.1.0.
    bool allows_folds = true; ///< False if the run could not look for them.
    estimate log_total_volume = sample_summary::unknown;
};

inline void read_shape_keys(const json& summary, reported_run& run) {
    const auto has = [&](const char* key) { return !summary.value(key, json()).is_null(); };
    run.headline = has("shape") ? summary["shape"].get<std::string>() : "";
    run.allows_folds = has("overlap_share") || !summary.contains("overlap_share");
    if (has("log_total_volume") && has("log_total_volume_error")) {
        run.log_total_volume = {summary["log_total_volume"], summary["log_total_volume_error"]};
    }
}

/// A summary without these keys is of the plain volume, and of a network if of any stored model.
inline void read_model_keys(const json& summary, const std::string& path, reported_run& run) {
    if (summary.value("model", json()).is_object() && summary["model"].at("file") == graph_name) {
        run.model_name = graph_name;
    }
    if (summary.contains("rank")) {
        const std::string noise = summary.at("noise");
        const auto place = std::ranges::find(noise_names, noise) - noise_names.begin();
        require(place < std::ssize(noise_names), path, " has the noise ", in_quotes(noise),
                ", which this version does not know; update jeffreys");
        run.volume = {summary.at("rank").get<Index>(), summary.at("exponent").get<double>(),
                      static_cast<noise_model>(place)};
    }
}

inline reported_run read_reported_run(const std::filesystem::path& folder, Index dimension,
                                      bool measured = true) {
    const std::string path = folder / summary_name;
    require(std::filesystem::exists(path), folder.string(),
            " has no summary.json, so its run was cut short; finish it with --resume");
    try {
        const auto summary = json::parse(read_file(path, Index{1} << 28));
        require(summary.at("format_version") == summary_version, path,
                " has a format that this version does not read; update jeffreys");
        reported_run run{summary.at("parameter_names"), summary.at("region")};
        require(std::ssize(run.names) == dimension, path, " names ", run.names.size(),
                " parameters, and the chain has ", dimension, "; write it anew with --resume");
        require(!measured || summary.at("steps") < summary.at("thin") ||
                    !summary.at("autocorrelation_times").is_null(),
                folder.string(),
                " was stopped before its chain was measured; finish it with --resume");
        read_model_keys(summary, path, run);
        read_shape_keys(summary, run);
        return run;
    } catch (const json::exception& failure) {
        refuse(path, " is damaged (", escaped(failure.what()), "); write it anew with --resume");
    }
}

/// Evaluates the log volume anew at some of the last walkers.
inline void require_sampled_with(const any_decoder& map, const std::filesystem::path& folder,
                                 const reported_run& run, const stored_chain& chain,
                                 const std::string& mend) {
    require(map.input_size() == chain.dimension(), "the decoder takes ", map.input_size(),
            " inputs, but ", folder.string(), " has samples of ", chain.dimension(), "; ", mend);
    const walker_set& last = chain.state.walkers;
    vector volumes(std::min<Index>(chain.walkers(), 8));
    with_volume(map, run.volume)
        .volume_kernel()
        .values(last.points.topRows(volumes.size()), volumes);
    for (Index i = 0; i < volumes.size(); ++i) {
        const double sampled = last.tempered.values[i];
        require(std::abs(volumes[i] - sampled) <= 1e-2 * std::max(1.0, std::abs(sampled)),
                folder.string(), " was sampled with another decoder: at walker ", i,
                " the log volume was ", sampled, " and is now ", volumes[i], "; ", mend);
    }
}

/// An edit, as of the last biases, may keep the log volume, so it gets a warning.
inline known_model stored_model(const std::filesystem::path& folder, const reported_run& run,
                                const stored_chain& chain, const report_options& options) {
    const auto path = folder / run.model_name;
    const bool is_graph = path.filename() == graph_name;
    if (is_graph && options.load == nullptr) {
        refuse(path.string(), " needs the ONNX reader; give the option .load = "
                              "jeffreys::load_decoder, from run/load_decoder.hpp");
    }
    known_model stored = is_graph ? known_of(options.load(path)) : known_from(load_model(path));
    require_sampled_with(stored.decoder, folder, run, chain,
                         text("put back the ", run.model_name, " that was sampled"));
    say(output_folder(folder).written().contains(run.model_name) ? nullptr
                                                                 : options.monitor.notices,
        "warning: ", path.string(),
        " is not as the run wrote it; it is used, for it has the run's log volumes");
    return stored;
}

/// The run's decoder as it was before `with_volume`.
inline known_model reported_model(const std::filesystem::path& folder, const reported_run& run,
                                  const stored_chain& chain, const report_options& options) {
    if (options.decoder) {
        require_sampled_with(*options.decoder, folder, run, chain, "give the run's own");
        return {*options.decoder};
    }
    return stored_model(folder, run, chain, options);
}

} // namespace jeffreys::detail
