#pragma once

#include <jeffreys/io/widths_file.hpp>
#include <jeffreys/report/detail/chain_overview.hpp>
#include <jeffreys/report/detail/model_prior.hpp>
#include <jeffreys/report/detail/report_checkpoint.hpp>
#include <jeffreys/report/detail/report_size.hpp>
#include <jeffreys/report/detail/reported_run.hpp>
#include <jeffreys/report/geodesic_files.hpp>
#include <jeffreys/report/geometry_files.hpp>
#include <jeffreys/report/prepare_report.hpp>
#include <jeffreys/report/slice_files.hpp>
#include <jeffreys/run/detail/folds_json.hpp>
#include <jeffreys/run/detail/job_control.hpp>
#include <jeffreys/run/detail/measure_shape.hpp>
#include <jeffreys/run/detail/output_lock.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/run_marks.hpp>
#include <jeffreys/run/run_summary.hpp>

#include <iomanip>

namespace jeffreys {
namespace detail {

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

inline std::optional<std::array<Index, 2>> chosen_plane(const std::vector<std::string>& wanted,
                                                        const std::vector<std::string>& names) {
    if (wanted.empty()) {
        return std::nullopt;
    }
    require(wanted.size() == 2 && wanted[0] != wanted[1],
            "--plane takes the names of two different parameters, such as x0,x1");
    const std::vector<Index> chosen = drawn_parameters(wanted, names);
    return std::array{chosen[0], chosen[1]};
}

/// Outputs, one a row, in the coordinates that `with_volume` gives them.
inline matrix in_noise_units(matrix rows, noise_model noise) {
    for (Index i = 0; noise != noise_model::gaussian && i < rows.rows(); ++i) {
        const vector row = rows.row(i).cwiseMax(0);
        rows.row(i) = noise == noise_model::bernoulli ? arcsine_root{}(row.cwiseMin(1)).value
                                                      : double_root{}(row).value;
    }
    return rows;
}

/// Decoded samples of the run given with --compare.
inline matrix compared_outputs(const report_options& options, Index size) {
    const std::filesystem::path& folder = options.compare;
    const stored_chain chain(folder);
    // A run of a network may be compared while it goes on.
    const reported_run run = exists(folder / summary_name) || !exists(folder / network_name)
                                 ? read_reported_run(folder, chain.dimension(), false)
                                 : reported_run{};
    const any_decoder other = stored_model(folder, run, chain, options).decoder;
    require(other.output_size() == size && chain.steps() > 0, folder.string(), " has ",
            chain.steps(), " steps of a decoder with ", other.output_size(),
            " outputs; --compare needs samples of one with ", size);
    const Index count =
        affordable(report_budget / 10, output_cost(other), 50, rows_that_fit(1000, size));
    return other.outputs(thin_samples(chain, count));
}

/// What the figures place on the manifold, and how they draw it.
inline geometry_options shown_with(const known_model& model, const output_folder& out,
                                   const report_options& options, const volume_options& volume) {
    const std::filesystem::path& folder = out.path();
    const any_decoder& map = model.decoder;
    geometry_options shown{.codes = model.codes, .rank = volume.rank.value_or(0)};
    shown.images = !options.curves && map.layer_count() > 0;
    if (volume.noise == noise_model::gaussian) { // an encoder takes the outputs as they were
        shown.encoder = model.encoder;
    }
    if (const auto* steps = map.target<graph>()) {
        shown.output_shape = steps->output_shape();
    }
    if (const auto written = out.written();
        written.contains("data.npy") && written.contains("data_codes.npy")) {
        shown.data = in_noise_units(read_npy(folder / "data.npy").values, volume.noise);
        shown.data_codes = read_npy(folder / "data_codes.npy").values;
        if (written.contains(classes_name)) {
            shown.classes = read_npy(folder / classes_name).values.reshaped();
        }
    } else if (exists(folder / "data.npy") || exists(folder / "data_codes.npy")) {
        say(options.monitor.notices, "warning: no examples: data.npy and data_codes.npy in ",
            folder.string(), " are not both as the run wrote them, so they are left out");
    }
    if (!options.compare.empty()) {
        shown.other_outputs =
            in_noise_units(compared_outputs(options, map.output_size()), volume.noise);
    }
    return shown;
}

/// What --compare's picture depends on.
inline std::string compared_settings(const std::filesystem::path& folder) {
    return folder.empty() ? "" : stamp_of(folder / checkpoint_name);
}

/// Looks harder than the run did, and for a run that did not.
inline manifold_folds write_folds(const std::filesystem::path& folder, const reported_run& run,
                                  const any_decoder& map, const any_region& area,
                                  const stored_chain& chain, const manifold_widths& widths,
                                  const fold_options& effort, const executor_view& runner,
                                  const progress_function& progress) {
    const described_arrays out(folder / "geometry", "folds");
    manifold_folds folds = search_folds(map, area, chain, widths, effort, runner, progress);
    keep_plain_only(folds, run.volume.exponent);
    json described = folds_json(folds, run.log_total_volume);
    described["warning"] = describe_folds(folds);
    out.finish(described);
    return folds;
}

/// Returns whether it finished any analysis anew.
inline bool measure_decoder(const output_folder& out, const report_options& options,
                            const reported_run& run, const stored_chain& chain,
                            const job_control& control, const executor_view& runner) {
    const std::filesystem::path& folder = out.path();
    const known_model model = reported_model(folder, run, chain, options);
    // The figures show the log volume itself, and not its power.
    const any_decoder unpowered =
        with_volume(model.decoder, {run.volume.rank, 1, run.volume.noise});
    const shared_outputs kept = stored_outputs(out, unpowered);
    const any_decoder map = recalling(with_volume(model.decoder, run.volume), kept);
    const Index rank = run.volume.rank.value_or(map.input_size());
    const any_region area = region_from_json(run.region);
    const manifold_widths widths = read_widths(folder);
    geometry_options shown = shown_with(model, out, options, run.volume);
    const report_size size(model.decoder, {model.decoder, map, run.volume.exponent}, options.effort,
                           options.monitor.notices);
    if (kept) {
        shown.jacobians = spare_jacobians(chain.state.evaluations, shown.jacobians);
        shown.paths = options.effort > 1 || options.all;
    }
    // A run of full rank looks for folds, unless its coordinates wrap or are constrained.
    shown.paths = shown.paths && (run.allows_folds || rank < map.input_size());
    size.limit(shown);
    choose_prior(shown, model, area);
    shown.plane = chosen_plane(options.plane, run.names);
    shown.headline = run.headline;
    const std::string effort = options.effort != 1 ? text(", effort ", options.effort) : "";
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
            text("curves ", options.curves, ", beside ", compared_settings(options.compare), effort,
                 shown.plane ? text(", plane ", (*shown.plane)[0], ' ', (*shown.plane)[1]) : ""),
            [&](const progress_function& progress) {
                say(shown.samples < std::min(geometry_options{}.samples, sample_count(chain))
                        ? options.monitor.notices
                        : nullptr,
                    "This decoder is costly, so all but the output's widths come from ",
                    shown.samples, " samples; --effort gives more.");
                if (shown.paths && run.allows_folds && rank == map.input_size()) {
                    const manifold_folds folds =
                        write_folds(folder, run, map, area, chain, widths,
                                    {shown.jacobians, 20 * shown.jacobians}, runner, progress);
                    const std::string warning = describe_folds(folds);
                    say(warning.empty() ? nullptr : options.monitor.notices, "warning: ", warning);
                    if (shown.headline.empty() && hides_detour(folds)) {
                        shown.headline =
                            judge_shape(map, area, chain, widths, {.pairs = 0}, runner).sentence;
                    }
                }
                write_geometry(folder, recalling(unpowered, kept), area, chain, widths, shown,
                               runner, progress);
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
    const std::string slicing =
        text(std::setprecision(17), count, ' ', thickness, ' ', static_cast<int>(cut), ' ', steps,
             ' ', points, ' ', seed, effort);
    attempt(options.slices, "slices", slicing, [&](const progress_function& progress) {
        slice_options plan = options.slicing;
        plan.count = plan.count == 0 ? rank : plan.count;
        size.limit(plan);
        slicing_state state = saved.slicing(slicing);
        continue_slicing(state, map, area, chain, plan, runner, [&](Index total) {
            progress(std::ssize(state.slices), total);
            saved.keep(state, slicing);
            control.stop_if_due();
        });
        write_slice_files(folder, map, state.slices, plan, runner);
    });
    attempt(options.geodesics, "geodesics", text(options.rays, " rays", effort),
            [&](const progress_function& progress) {
                require(rank == map.input_size(),
                        "they need a metric of full rank, and the run has the rank ", rank, " of ",
                        map.input_size(), "; use slices");
                fan_options plan{.rays = options.rays, .parameter_names = run.names};
                if (map.smooth()) { // or else they are refused for that
                    size.limit(plan);
                }
                write_geodesics(folder, map, area, chain, widths, plan, runner, progress);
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
    detail::require(options.effort > 0, "--effort is ", options.effort, "; give a positive number");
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
    detail::chosen_plane(options.plane, run.names);
    const bool has_decoder = options.decoder || exists(folder / run.model_name);
    detail::require(
        has_decoder || !(options.slices || options.geodesics || !options.compare.empty() ||
                         !options.plane.empty()),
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
