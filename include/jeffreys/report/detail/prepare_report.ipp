#pragma once

#include <jeffreys/io/model_file.hpp>
#include <jeffreys/io/widths_file.hpp>
#include <jeffreys/report/detail/chain_overview.hpp>
#include <jeffreys/report/detail/report_checkpoint.hpp>
#include <jeffreys/report/geodesic_files.hpp>
#include <jeffreys/report/geometry_files.hpp>
#include <jeffreys/report/prepare_report.hpp>
#include <jeffreys/report/slice_files.hpp>
#include <jeffreys/run/detail/job_control.hpp>
#include <jeffreys/run/detail/output_lock.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/run_marks.hpp>
#include <jeffreys/run/run_summary.hpp>

#include <iomanip>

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
        require(summary.at("steps") < summary.at("thin") ||
                    !summary.at("autocorrelation_times").is_null(),
                folder.string(),
                " was stopped before its chain was measured; finish it with --resume");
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

/// Evaluates the log volume anew at some of the last walkers.
inline void require_sampled_with(const any_decoder& map, const std::filesystem::path& folder,
                                 const stored_chain& chain, const char* mend) {
    require(map.input_size() == chain.dimension(), "the decoder takes ", map.input_size(),
            " inputs, but ", folder.string(), " has samples of ", chain.dimension(), "; ", mend);
    const walker_set& last = chain.state.walkers;
    vector volumes(std::min<Index>(chain.walkers(), 8));
    map.volume_kernel().values(last.points.topRows(volumes.size()), volumes);
    for (Index i = 0; i < volumes.size(); ++i) {
        const double sampled = last.tempered.values[i];
        require(std::abs(volumes[i] - sampled) <= 1e-2 * std::max(1.0, std::abs(sampled)),
                folder.string(), " was sampled with another decoder: at walker ", i,
                " the log volume was ", sampled, " and is now ", volumes[i], "; ", mend);
    }
}

/// An edit, as of the last biases, may keep the log volume, so it gets a warning.
inline model stored_model(const std::filesystem::path& folder, const stored_chain& chain,
                          std::ostream* notices) {
    const auto path = folder / "model.safetensors";
    model stored = load_model(path);
    require_sampled_with(stored.decoder, folder, chain,
                         "put back the model.safetensors that was sampled");
    say(output_folder(folder).written().contains("model.safetensors") ? nullptr : notices,
        "warning: ", path.string(),
        " is not as the run wrote it; it is used, for it has the run's log volumes");
    return stored;
}

/// Decoded samples of the run given with --compare.
inline matrix compared_outputs(const std::filesystem::path& folder, Index size,
                               std::ostream* notices) {
    const stored_chain chain(folder);
    const model other = stored_model(folder, chain, notices);
    require(other.decoder.output_size() == size && chain.steps() > 0, folder.string(), " has ",
            chain.steps(), " steps of a decoder with ", other.decoder.output_size(),
            " outputs; --compare needs samples of one with ", size);
    return other.decoder.outputs(thin_samples(chain, rows_that_fit(1000, size)));
}

/// The run's decoder. A stored model's codes and encoder go into `shown`.
inline any_decoder reported_decoder(const std::filesystem::path& folder,
                                    const report_options& options, const stored_chain& chain,
                                    geometry_options& shown) {
    if (options.decoder) {
        require_sampled_with(*options.decoder, folder, chain, "give the run's own");
        return *options.decoder;
    }
    const model stored = stored_model(folder, chain, options.monitor.notices);
    shown.codes = stored.codes;
    shown.encoder = stored.encoder;
    return stored.decoder;
}

/// What --compare's picture depends on.
inline std::string compared_settings(const std::filesystem::path& folder) {
    return folder.empty() ? "" : stamp_of(folder / checkpoint_name);
}

/// Returns whether it finished any analysis anew.
inline bool measure_decoder(const output_folder& out, const report_options& options,
                            const reported_run& run, const stored_chain& chain,
                            const job_control& control, const executor_view& runner) {
    const std::filesystem::path& folder = out.path();
    geometry_options shown{.images = options.curves ? std::optional(false) : std::nullopt};
    const any_decoder map = reported_decoder(folder, options, chain, shown);
    const any_region area = region_from_json(run.region);
    const manifold_widths widths = read_widths(folder);
    if (const auto written = out.written();
        written.contains("data.npy") && written.contains("data_codes.npy")) {
        shown.data = read_npy(folder / "data.npy").values;
        shown.data_codes = read_npy(folder / "data_codes.npy").values;
    } else if (exists(folder / "data.npy") || exists(folder / "data_codes.npy")) {
        say(options.monitor.notices, "warning: no examples: data.npy and data_codes.npy in ",
            folder.string(), " are not both as the run wrote them, so they are left out");
    }
    if (!options.compare.empty()) {
        shown.other_outputs =
            compared_outputs(options.compare, map.output_size(), options.monitor.notices);
    }
    report_checkpoint saved(out, options.resume);
    bool advanced = false; // a job stops only once it has, however short its wall time
    const auto analyse = [&](const char* name, const std::string& settings, const auto& analysis) {
        if (saved.has_finished(name, settings)) {
            say(options.monitor.notices, "Keeping the ", name, " of the earlier report.");
            return;
        }
        if (advanced) {
            control.stop_if_due();
        }
        analysis(stage_of(options.monitor, name));
        saved.finish(name, settings);
        advanced = true;
    };
    analyse("geometry",
            text("curves ", options.curves, ", beside ", compared_settings(options.compare)),
            [&](const progress_function& progress) {
                write_geometry(folder, map, area, chain, widths, shown, runner, progress);
            });

    // An analysis that this manifold does not allow is no reason to lose the rest of the report.
    const auto attempt = [&](bool wanted, const char* name, const std::string& settings,
                             const auto& analysis) {
        try {
            if (wanted || options.all) {
                analyse(name, settings, analysis);
            }
        } catch (const input_error& refusal) {
            say(options.monitor.notices, "warning: no ", name, ": ", refusal.what());
        }
    };
    const auto& [count, thickness, cut, steps, points, seed] = options.slicing;
    const std::string slicing = text(std::setprecision(17), count, ' ', thickness, ' ',
                                     static_cast<int>(cut), ' ', steps, ' ', points, ' ', seed);
    attempt(options.slices, "slices", slicing, [&](const progress_function& progress) {
        slicing_state state = saved.slicing(slicing);
        continue_slicing(state, map, area, chain, options.slicing, runner, [&](Index total) {
            progress(std::ssize(state.slices), total);
            saved.keep(state, slicing);
            control.stop_if_due();
        });
        write_slice_files(folder, map, state.slices, options.slicing, runner);
    });
    attempt(options.geodesics, "geodesics", text(options.rays, " rays"),
            [&](const progress_function& progress) {
                write_geodesics(folder, map, area, chain, widths,
                                {.rays = options.rays, .parameter_names = run.names}, runner,
                                progress);
            });
    return advanced;
}

} // namespace detail

JEFFREYS_INLINE stop_reason prepare_report(const std::filesystem::path& folder,
                                           const report_options& options,
                                           const executor_view& runner) {
    detail::require(options.slicing.thickness > 0 && options.slicing.thickness <= 1,
                    "--thickness is ", options.slicing.thickness,
                    "; give a share above 0 and at most 1");
    detail::require(options.rays % 2 == 0, "--rays is ", options.rays, "; give an even number");
    const detail::job_control control(options.stop_on_signal, options.wall_time);
    const auto lock =
        detail::output_lock::of_folder(detail::checked_run(folder), options.monitor.notices);
    const stored_chain samples(folder);
    const detail::output_folder out(folder);
    if (options.draw) {
        out.require_free("report.html");
    }
    const detail::reported_run run = detail::read_reported_run(folder, samples.dimension());
    const auto parameters = detail::drawn_parameters(options.parameters, run.names);
    const bool has_decoder = options.decoder || exists(folder / "model.safetensors");
    detail::require(
        has_decoder || !(options.slices || options.geodesics || !options.compare.empty()),
        folder.string(),
        " holds no network, which these flags need; for a decoder in C++, call prepare_report, or "
        "write_slices, write_geodesics or write_geometry, in the program that sampled it");
    return detail::job_control::until_stopped([&] {
        detail::write_overview(folder, samples, parameters);
        if (has_decoder && exists(folder / "widths.safetensors")) {
            if (detail::measure_decoder(out, options, run, samples, control, runner) &&
                options.draw) {
                control.stop_if_due();
            }
        } else if (exists(folder / "widths.safetensors") &&
                   !exists(folder / "geometry/geometry.json")) {
            detail::say(
                options.monitor.notices, "warning: no geometry: ", folder.string(),
                " holds no network; call prepare_report with the decoder, in the program that "
                "sampled it");
        }
        if (options.draw) {
            out.write_report(options.draw);
        }
    });
}

} // namespace jeffreys
