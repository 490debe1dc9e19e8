#pragma once

#include <jeffreys/io/detail/region_json.hpp>
#include <jeffreys/io/detail/text_lists.hpp>
#include <jeffreys/io/npy.hpp>
#include <jeffreys/run/detail/folder_layout.hpp>
#include <jeffreys/run/detail/output_lock.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/regression_data.hpp>
#include <jeffreys/run/regression_job.hpp>
#include <jeffreys/statistics/detail/quantiles.hpp>

#include <chrono>

namespace jeffreys {
namespace detail {

/// The files that a regression may write.
inline std::vector<std::string> regression_names(const regression_job& job) {
    std::vector<std::string> names{summary_name, "mean.npy", "sd.npy", "predictive_sd.npy",
                                   "trace.npy"};
    if (job.overview) {
        names.insert(names.end(),
                     {"overview/grid.npy", "overview/curves.npy", "overview/inputs.npy",
                      "overview/targets.npy", "overview/test_targets.npy", "report.html"});
    }
    return names;
}

inline std::vector<double> quantiles_at(const matrix& samples, double share) {
    const matrix found = column_quantiles(samples, {share});
    return {found.data(), found.data() + found.size()};
}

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

/// What the report draws: the fit along each of the most relevant inputs, the others at their
/// medians, and some of the data. Returns those inputs.
template <regression_model Model>
std::vector<Index>
write_regression_overview(const output_folder& folder, const regression<Model>& fit,
                          const regression_data& data, const executor_view& runner) {
    constexpr Index points = 100;
    constexpr Index functions = 10;
    const auto scales = quantiles_at(fit.input_scales(), 0.5);
    std::vector<Index> swept(scales.size());
    std::iota(swept.begin(), swept.end(), 0);
    std::erase_if(swept, [&](Index j) { return scales[j] == 0; });
    std::ranges::sort(swept, {}, [&](Index j) { return std::pair(-scales[j], j); });
    swept.resize(std::min<std::size_t>(swept.size(), 4));

    const auto medians = quantiles_at(data.inputs, 0.5);
    const Index count = std::ssize(swept);
    matrix grid = matrix::Map(medians.data(), 1, data.inputs.cols()).replicate(count * points, 1);
    for (Index k = 0; k < count; ++k) {
        const auto seen = data.inputs.col(swept[k]);
        const double margin = 0.05 * (seen.maxCoeff() - seen.minCoeff());
        grid.col(swept[k]).segment(k * points, points) =
            vector::LinSpaced(points, seen.minCoeff() - margin, seen.maxCoeff() + margin);
    }
    const predictions along = fit.predict(grid, runner);
    std::vector<matrix> curves = fit.draw_functions(grid, functions);
    curves.insert(curves.begin(), {along.mean, along.sd, along.predictive_sd});
    matrix stack(std::ssize(curves) * grid.rows(), data.targets.cols());
    for (Index i = 0; i < std::ssize(curves); ++i) {
        stack.middleRows(i * grid.rows(), grid.rows()) = curves[i];
    }

    folder.write_array("overview/grid.npy", grid, {count, points, grid.cols()});
    folder.write_array("overview/curves.npy", stack,
                       {std::ssize(curves), count, points, stack.cols()});
    if (count == 1) { // otherwise no example lies on a sweep
        folder.write_array("overview/inputs.npy", data.inputs);
        folder.write_array("overview/targets.npy", data.targets);
    }
    folder.write_array("overview/test_targets.npy", data.test_targets);
    return swept;
}

/// A number that does not exist is NaN here, and null in the file.
inline json regression_json(const regression_job& job, const regression_summary& found,
                            const regression_record& record, const regression_data& data) {
    json out;
    out["format_version"] = 1;
    out["converged"] = found.verdict.converged;
    out["reasons"] = found.verdict.reasons;
    out["min_ess"] = record.optimised ? not_a_number : found.verdict.min_ess;
    out["max_rhat"] = record.optimised ? not_a_number : found.verdict.max_rhat;
    out["scales"] = record.optimised ? "optimised" : "sampled";
    for (const auto& [key, count] : {std::pair("steps", record.steps),
                                     {"evaluations", record.evaluations},
                                     {"divergences", record.divergences},
                                     {"train_rows", data.inputs.rows()},
                                     {"test_rows", data.test_inputs.rows()},
                                     {"depth", job.depth},
                                     {"walkers", job.options.walkers},
                                     {"warmup", job.options.warmup}}) {
        out[key] = count;
    }
    out["input_names"] = found.input_names;
    out["target_names"] = found.target_names;
    out["noise_scales"] = found.noise_scales;
    if (data.test_targets.rows() > 0) {
        out["test_mse"] = found.test_mse;
        out["test_log_prob"] = found.test_log_prob;
    }
    out["hidden"] = job.hidden == "inf" ? json("inf") : json(finite_model_of(job).hidden);
    out["activation"] = job.activation;
    out["ard"] = job.ard;
    out["noise"] = job.noise;
    out["noise_degrees_of_freedom"] = job.noise == "t" ? job.degrees_of_freedom : infinity;
    out["seed"] = job.options.seed;
    return out;
}

template <regression_model Model>
regression_summary fit_to_folder(const regression_job& job, const output_folder& folder,
                                 const regression_data& data, const Model& model,
                                 const executor_view& runner) {
    regression_options options = job.options;
    options.watched = data.test_inputs;
    const auto started = std::chrono::steady_clock::now();
    const auto elapsed = [&] {
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    };
    double warmup_seconds = 0;
    const auto fit =
        regress(data.inputs, data.targets, model, options, runner, [&](Index done, Index total) {
            warmup_seconds = done == options.warmup ? elapsed() : warmup_seconds;
            stage_of(job.monitor, "fitting")(done, total);
        });
    const double seconds = elapsed();
    const predictions predicted = fit.predict(data.test_inputs, data.test_targets, runner,
                                              stage_of(job.monitor, "predicting"));

    folder.begin("regression");
    folder.write_array("predictive_sd.npy", predicted.predictive_sd);
    folder.write_array("mean.npy", predicted.mean);
    folder.write_array("sd.npy", predicted.sd);
    if (const matrix& trace = fit.record().trace; trace.size() > 0) {
        folder.write_array("trace.npy", trace,
                           {trace.rows() / options.walkers, options.walkers, trace.cols()});
    }
    regression_summary found{fit.convergence(),
                             data.input_names,
                             data.target_names,
                             {},
                             quantiles_at(fit.noise_scales(), 0.5)};
    if (data.test_targets.rows() > 0) {
        found.test_mse = (predicted.mean - data.test_targets).squaredNorm() /
                         static_cast<double>(predicted.mean.rows());
        found.test_log_prob = predicted.log_prob.mean();
    }
    json out = regression_json(job, found, fit.record(), data);
    if (job.ard) {
        out["relevance"] = found.relevance = quantiles_at(fit.input_scales(), 0.5);
        out["relevance_low"] = quantiles_at(fit.input_scales(), 0.1);
        out["relevance_high"] = quantiles_at(fit.input_scales(), 0.9);
    }
    if (job.overview) {
        out["swept_inputs"] = write_regression_overview(folder, fit, data, runner);
    }
    out["seconds"] = seconds;
    out["warmup_seconds"] = warmup_seconds;
    folder.write(summary_name, [&](const std::filesystem::path& path) { write_json(path, out); });
    return found;
}

} // namespace detail

JEFFREYS_INLINE regression_summary regress_to_folder(const regression_job& job,
                                                     const executor_view& runner) {
    detail::require(job.targets > 0, "there are ", job.targets, " targets; give 1 or more");
    const auto data = detail::read_regression_data(job.train, job.test, job.targets, job.header,
                                                   job.monitor.notices);
    const auto fit = [&](const auto& model) {
        const auto lock = detail::output_lock::of_folder(job.folder, job.monitor.notices);
        const detail::output_folder folder(job.folder, {job.train, job.test});
        folder.claim("regression", detail::regression_names(job), job.overwrite);
        detail::say(job.monitor.plans, "Fitting ", detail::join_list(data.target_names), " on ",
                    data.inputs.rows(), " rows of ", data.inputs.cols(), " input(s), to predict ",
                    data.test_inputs.rows(), " rows.");
        regression_summary found = detail::fit_to_folder(job, folder, data, model, runner);
        try { // a report that cannot be drawn takes nothing from the predictions
            if (job.draw) {
                folder.write_report(job.draw);
                found.drawn = true;
            }
        } catch (const interrupted&) {
            throw;
        } catch (const error& failure) {
            detail::say(job.monitor.notices, "warning: no report: ", failure.what());
        }
        return found;
    };
    return job.hidden == "inf" ? fit(detail::infinite_model_of(job))
                               : fit(detail::finite_model_of(job));
}

} // namespace jeffreys
