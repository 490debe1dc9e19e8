#pragma once

// The files of a regression folder, beside its predictions.

#include "regress_tables.hpp"

#include <jeffreys/bayes/regression.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/folder_layout.hpp>
#include <jeffreys/io/npy.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <numeric>
#include <utility>
#include <vector>

namespace cli {

/// The summary is first, so that it never outlives what it describes.
inline constexpr std::array regression_names{
    "summary.json",      "report.html", "mean.npy", "sd.npy",
    "predictive_sd.npy", "trace.npy",   "overview", "figures"};

/// Only an earlier regression may be replaced, and only when asked.
inline void require_free_for_regression(const std::filesystem::path& folder, bool overwrite) {
    const bool earlier =
        exists(folder / "predictive_sd.npy") && !jeffreys::detail::holds_run(folder);
    jeffreys::detail::require(
        overwrite || !earlier, folder.string(),
        " already holds a regression; replace it (--overwrite) or choose another folder");
    for (const char* name : regression_names) {
        jeffreys::detail::require(earlier || !exists(folder / name), folder.string(), " holds ",
                                  name,
                                  ", which a regression would replace; choose another folder");
    }
}

inline std::vector<double> column_quantiles(const jeffreys::matrix& samples, double share) {
    std::vector<double> quantiles;
    for (const auto column : samples.colwise()) {
        std::vector<double> values(column.begin(), column.end());
        const auto place = values.begin() +
                           static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
        std::ranges::nth_element(values, place);
        quantiles.push_back(*place);
    }
    return quantiles;
}

/// What the report draws: the fit along each of the most relevant inputs, the others at their
/// medians, and some of the data. Returns those inputs.
template <jeffreys::regression_model Model>
std::vector<jeffreys::Index> write_regression_overview(const std::filesystem::path& folder,
                                                       const jeffreys::regression<Model>& fit,
                                                       const regression_data& data,
                                                       const jeffreys::openmp_executor& runner) {
    namespace jf = jeffreys;
    constexpr jf::Index points = 100;
    constexpr jf::Index functions = 10;
    const auto scales = column_quantiles(fit.input_scales(), 0.5);
    std::vector<jf::Index> swept(scales.size());
    std::iota(swept.begin(), swept.end(), 0);
    std::erase_if(swept, [&](jf::Index j) { return scales[j] == 0; });
    std::ranges::sort(swept, {}, [&](jf::Index j) { return std::pair(-scales[j], j); });
    swept.resize(std::min<std::size_t>(swept.size(), 4));

    const auto medians = column_quantiles(data.inputs, 0.5);
    const jf::Index count = std::ssize(swept);
    jf::matrix grid =
        jf::matrix::Map(medians.data(), 1, data.inputs.cols()).replicate(count * points, 1);
    for (jf::Index k = 0; k < count; ++k) {
        const auto seen = data.inputs.col(swept[k]);
        const double margin = 0.05 * (seen.maxCoeff() - seen.minCoeff());
        grid.col(swept[k]).segment(k * points, points) =
            jf::vector::LinSpaced(points, seen.minCoeff() - margin, seen.maxCoeff() + margin);
    }
    const jf::predictions along = fit.predict(grid, runner);
    std::vector<jf::matrix> curves = fit.draw_functions(grid, functions);
    curves.insert(curves.begin(), {along.mean, along.sd, along.predictive_sd});
    jf::matrix stack(std::ssize(curves) * grid.rows(), data.targets.cols());
    for (jf::Index i = 0; i < std::ssize(curves); ++i) {
        stack.middleRows(i * grid.rows(), grid.rows()) = curves[i];
    }

    const auto overview = folder / "overview";
    std::filesystem::create_directory(overview);
    jf::write_npy(overview / "grid.npy", grid, {count, points, grid.cols()});
    jf::write_npy(overview / "curves.npy", stack,
                  {std::ssize(curves), count, points, stack.cols()});
    if (count == 1) { // otherwise no example lies on a sweep
        jf::write_npy(overview / "inputs.npy", data.inputs);
        jf::write_npy(overview / "targets.npy", data.targets);
    }
    jf::write_npy(overview / "test_targets.npy", data.test_targets);
    return swept;
}

/// A number that does not exist is NaN here, and null in the file.
template <jeffreys::regression_model Model>
nlohmann::json regression_summary(const jeffreys::regression<Model>& fit,
                                  const jeffreys::predictions& found, const regression_data& data,
                                  bool ard) {
    const jeffreys::regression_record& record = fit.record();
    const double none = jeffreys::detail::not_a_number;
    nlohmann::json summary;
    summary["format_version"] = 1;
    summary["converged"] = record.convergence.converged;
    summary["reasons"] = record.convergence.reasons;
    summary["min_ess"] = record.optimised ? none : record.convergence.min_ess;
    summary["max_rhat"] = record.optimised ? none : record.convergence.max_rhat;
    summary["scales"] = record.optimised ? "optimised" : "sampled";
    summary["steps"] = record.steps;
    summary["evaluations"] = record.evaluations;
    summary["divergences"] = record.divergences;
    summary["train_rows"] = data.inputs.rows();
    summary["test_rows"] = data.test_inputs.rows();
    summary["input_names"] = data.input_names;
    summary["target_names"] = data.target_names;
    summary["noise_scales"] = column_quantiles(fit.noise_scales(), 0.5);
    if (ard) {
        const jeffreys::matrix scales = fit.input_scales();
        summary["relevance"] = column_quantiles(scales, 0.5);
        summary["relevance_low"] = column_quantiles(scales, 0.1);
        summary["relevance_high"] = column_quantiles(scales, 0.9);
    }
    if (data.test_targets.rows() > 0) {
        summary["test_mse"] =
            (found.mean - data.test_targets).squaredNorm() / static_cast<double>(found.mean.rows());
        summary["test_log_prob"] = found.log_prob.mean();
    }
    return summary;
}

} // namespace cli
