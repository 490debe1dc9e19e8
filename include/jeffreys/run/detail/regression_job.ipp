#pragma once

#include <jeffreys/io/detail/text_lists.hpp>
#include <jeffreys/run/detail/job_control.hpp>
#include <jeffreys/run/detail/regression_data.hpp>
#include <jeffreys/run/detail/regression_output.hpp>
#include <jeffreys/run/detail/regression_overview.hpp>
#include <jeffreys/run/detail/regression_summary.hpp>
#include <jeffreys/run/regression_job.hpp>

namespace jeffreys {
namespace detail {

inline infinite_model infinite_model_of(const regression_job& job) {
    require(job.noise == "gaussian",
            "the infinite model has Gaussian noise only; for --noise t, give --hidden a number");
    return {.unit = job.activation == "erf" ? kernel_unit::erf
                                            : unit_of(parse_activation(job.activation)),
            .depth = job.depth,
            .priors = {.ard = job.ard},
            .optimise_above = job.optimise_above};
}

inline finite_model finite_model_of(const regression_job& job) {
    const Index hidden = parse_number<Index>(job.hidden).value_or(0);
    require(hidden > 0, "--hidden is ", in_quotes(job.hidden), "; give a number of units, or inf");
    require(job.depth == 1 && job.activation != "erf",
            "--depth and erf units are for the infinite model; add --hidden inf");
    require(job.noise == "gaussian" || job.noise == "t", "the noise is ", in_quotes(job.noise),
            "; give gaussian or t");
    return {hidden,
            parse_activation(job.activation),
            {.ard = job.ard},
            job.noise == "t" ? job.degrees_of_freedom : infinity};
}

/// Fits, predicts and writes, from wherever the output's state has got to.
template <regression_model Model>
void fit_to_folder(const regression_job& job, regression_output& out, const regression_data& data,
                   const Model& model, const job_control& control, const executor_view& runner) {
    regression_options options = job.options;
    options.watched = data.test_inputs;
    options.column_names = data.input_names;
    options.column_names.insert(options.column_names.end(), data.target_names.begin(),
                                data.target_names.end());
    regression_checkpoint& state = out.state();
    stopwatch saved;
    const auto stage = [&](const char* name) -> progress_function {
        return [&, show = stage_of(job.monitor, name)](Index done, Index total) {
            show(done, total);
            control.stop_if_due();
            if (saved.seconds() >= job.checkpoint_every) {
                out.save();
                saved = {};
            }
        };
    };

    const stopwatch fitting;
    const auto timed = [&, earlier = state.seconds, next = stage("fitting")](Index done,
                                                                             Index total) {
        state.seconds = earlier + fitting.seconds();
        if (state.fit.walk.step > 0 && state.fit.walk.step == options.warmup) {
            state.warmup_seconds = state.seconds;
        }
        next(done, total);
    };
    const auto fit =
        fit_regression(data.inputs, data.targets, model, options, runner, timed, state.fit);
    const predictions predicted = resumed_prediction::of(
        fit, state.sums, data.test_inputs, data.test_targets, runner, stage("predicting"));

    json summary = regression_json(state.settings, fit, predicted, data);
    const output_folder& folder = out.folder();
    if (job.overview) {
        summary["swept_inputs"] =
            write_regression_overview(folder, fit, data, runner, stage_of(job.monitor, "sweeping"));
    }
    folder.write_array("predictive_sd.npy", predicted.predictive_sd);
    folder.write_array("mean.npy", predicted.mean);
    folder.write_array("sd.npy", predicted.sd);
    if (const matrix& trace = fit.record().trace; trace.size() > 0) {
        folder.write_array("trace.npy", trace,
                           {trace.rows() / options.walkers, options.walkers, trace.cols()});
    }
    summary["seconds"] = state.seconds;
    summary["warmup_seconds"] = state.warmup_seconds;
    out.finish(summary);
}

/// Whether the folder has its report. One that cannot be drawn takes nothing from the predictions.
inline bool draw_regression(const regression_job& job, const output_folder& folder,
                            const json& summary) {
    try {
        require(summary.contains("swept_inputs"),
                "the regression was made without one; to get it, fit again with --overwrite");
        if (!folder.written().contains("report.html")) {
            folder.write_report(job.draw);
        }
        return true;
    } catch (const interrupted&) {
        throw;
    } catch (const error& failure) {
        say(job.monitor.notices, "warning: no report: ", failure.what());
        return false;
    }
}

template <regression_model Model>
void carry_out_regression(const regression_job& job, const Model& model, const job_control& control,
                          const executor_view& runner, regression_summary& found) {
    const auto data =
        read_regression_data(job.train, job.test, job.targets, job.header, job.monitor.notices);
    regression_output out(job, regression_settings(job, model, data), data);
    const bool fitting = !out.summary();
    if (fitting) {
        say(job.monitor.plans, "Fitting ", join_list(data.target_names), " on ", data.inputs.rows(),
            " rows of ", data.inputs.cols(), " input(s), to predict ", data.test_inputs.rows(),
            " rows.");
        found.stopped_by = job_control::until_stopped(
            [&] { fit_to_folder(job, out, data, model, control, runner); });
    }
    if (const auto& summary = out.summary()) {
        found = regression_summary_of(*summary);
        if (job.draw && fitting && control.reason() != stop_reason::none) {
            found.stopped_by = control.reason();
        } else {
            found.drawn = job.draw && draw_regression(job, out.folder(), *summary);
        }
    } else {
        out.save();
    }
}

} // namespace detail

JEFFREYS_INLINE regression_summary regress_to_folder(const regression_job& job,
                                                     const executor_view& runner) {
    detail::require(job.targets > 0, "there are ", job.targets, " targets; give 1 or more");
    const detail::job_control control(job.stop_on_signal, job.wall_time, job.checkpoint_every);
    regression_summary found;
    try {
        if (job.hidden == "inf") {
            detail::carry_out_regression(job, detail::infinite_model_of(job), control, runner,
                                         found);
        } else {
            detail::carry_out_regression(job, detail::finite_model_of(job), control, runner, found);
        }
    } catch (const interrupted&) { // while it read the tables, or drew
        found.stopped_by = stop_reason::signal;
    }
    return found;
}

} // namespace jeffreys
