#pragma once

#include <jeffreys/io/model_file.hpp>
#include <jeffreys/io/widths_file.hpp>
#include <jeffreys/report/detail/chain_overview.hpp>
#include <jeffreys/report/geodesic_files.hpp>
#include <jeffreys/report/geometry_files.hpp>
#include <jeffreys/report/prepare_report.hpp>
#include <jeffreys/report/slice_files.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/run_summary.hpp>

namespace jeffreys {
namespace detail {

struct reported_run {
    std::vector<std::string> names;
    json region;
};

inline reported_run read_reported_run(const std::filesystem::path& folder, Index dimension) {
    const std::string path = folder / "summary.json";
    require(std::filesystem::exists(path), folder.string(),
            " has no summary.json, so its run was cut short; finish it with --resume");
    try {
        const auto summary = json::parse(read_file(path, Index{1} << 28));
        require(summary.at("format_version") == summary_version, path,
                " has a format that this version does not read; update jeffreys");
        reported_run run{summary.at("parameter_names"), summary.at("region")};
        require(std::ssize(run.names) == dimension, path, " names ", run.names.size(),
                " parameters, and the chain has ", dimension, "; write it anew with --resume");
        return run;
    } catch (const json::exception& failure) {
        refuse(path, " is damaged (", escaped(failure.what()), "); write it anew with --resume");
    }
}

inline std::vector<Index> drawn_parameters(const std::vector<std::string>& wanted,
                                           const std::vector<std::string>& names) {
    constexpr Index most = 20;
    require(std::ssize(wanted) <= most, "--parameters names ", wanted.size(), "; give at most ",
            most);
    std::vector<Index> chosen;
    for (const std::string& name : wanted) {
        chosen.push_back(std::ranges::find(names, name) - names.begin());
        require(chosen.back() < std::ssize(names), "the run has no parameter ", in_quotes(name),
                "; summary.json lists their names");
    }
    for (Index i = 0; wanted.empty() && i < std::min<Index>(std::ssize(names), 10); ++i) {
        chosen.push_back(i);
    }
    return chosen;
}

/// Decoded samples of the run given with --compare.
inline matrix compared_outputs(const std::filesystem::path& folder, Index size) {
    const stored_chain chain(folder);
    const model other = load_model(folder / "model.safetensors");
    require(other.decoder.output_size() == size && chain.steps() > 0, folder.string(), " has ",
            chain.steps(), " steps of a decoder with ", other.decoder.output_size(),
            " outputs; --compare needs samples of one with ", size);
    return other.decoder.outputs(thin_samples(chain, 1000));
}

inline void measure_decoder(const std::filesystem::path& folder, const report_options& options,
                            const reported_run& run, const stored_chain& chain,
                            const executor_view& runner) {
    geometry_options shown{.images = options.curves ? std::optional(false) : std::nullopt};
    const auto stored_decoder = [&] {
        const model stored = load_model(folder / "model.safetensors");
        shown.codes = stored.codes;
        shown.encoder = stored.encoder;
        return stored.decoder;
    };
    const any_decoder map = options.decoder ? *options.decoder : stored_decoder();
    if (options.decoder) {
        require(map.input_size() == chain.dimension(), "the decoder takes ", map.input_size(),
                " inputs, but ", folder.string(), " has samples of ", chain.dimension());
        const walker_set& last = chain.state.walkers;
        vector volume(1);
        map.volume_kernel().values(last.points.topRows(1), volume);
        const double sampled = last.tempered.values[0];
        require(std::abs(volume[0] - sampled) <= 1e-2 * std::max(1.0, std::abs(sampled)),
                folder.string(),
                " was sampled with another decoder: at its first walker the log volume was ",
                sampled, " and is now ", volume[0], "; give the run's own");
    }
    const any_region area = region_from_json(run.region);
    const manifold_widths widths = read_widths(folder);
    if (exists(folder / "data.npy")) {
        shown.data = read_npy(folder / "data.npy").values;
        shown.data_codes = read_npy(folder / "data_codes.npy").values;
    }
    if (!options.compare.empty()) {
        shown.other_outputs = compared_outputs(options.compare, map.output_size());
    }
    write_geometry(folder, map, area, chain, widths, shown, runner,
                   stage_of(options.monitor, "geometry"));

    // An analysis that this manifold does not allow is no reason to lose the rest of the report.
    const auto attempt = [&](bool wanted, const char* name, const auto& analysis) {
        try {
            if (wanted || options.all) {
                analysis(stage_of(options.monitor, name));
            }
        } catch (const input_error& refusal) {
            say(options.monitor.notices, "warning: no ", name, ": ", refusal.what());
        }
    };
    attempt(options.slices, "slices", [&](const progress_function& progress) {
        write_slices(folder, map, area, chain, options.slicing, runner, progress);
    });
    attempt(options.geodesics, "geodesics", [&](const progress_function& progress) {
        write_geodesics(folder, map, area, chain, widths,
                        {.rays = options.rays, .parameter_names = run.names}, runner, progress);
    });
}

} // namespace detail

JEFFREYS_INLINE void prepare_report(const std::filesystem::path& folder,
                                    const report_options& options, const executor_view& runner,
                                    const std::function<void()>& finish) {
    detail::require(options.slicing.thickness > 0 && options.slicing.thickness <= 1,
                    "--thickness is ", options.slicing.thickness,
                    "; give a share above 0 and at most 1");
    detail::require(options.rays % 2 == 0, "--rays is ", options.rays, "; give an even number");
    const stored_chain samples(folder);
    const detail::folder_lock lock(folder);
    const detail::reported_run run = detail::read_reported_run(folder, samples.dimension());
    const auto parameters = detail::drawn_parameters(options.parameters, run.names);
    const bool has_decoder = options.decoder || exists(folder / "model.safetensors");
    detail::require(
        has_decoder || !(options.slices || options.geodesics || !options.compare.empty()),
        folder.string(),
        " holds no network, which these flags need; for a decoder in C++, call prepare_report, or "
        "write_slices, write_geodesics or write_geometry, in the program that sampled it");
    detail::write_overview(folder, samples, parameters);
    if (has_decoder && exists(folder / "widths.safetensors")) {
        detail::measure_decoder(folder, options, run, samples, runner);
    } else if (exists(folder / "widths.safetensors") && !exists(folder / "geometry")) {
        detail::say(options.monitor.notices, "warning: no geometry: ", folder.string(),
                    " holds no network; call prepare_report with the decoder, in the program that "
                    "sampled it");
    }
    if (finish) {
        finish();
    }
}

} // namespace jeffreys
