#pragma once

#include <jeffreys/bayes/regression.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/regression_data.hpp>
#include <jeffreys/statistics/detail/quantiles.hpp>

#include <algorithm>
#include <numeric>
#include <vector>

namespace jeffreys::detail {

inline std::vector<double> quantiles_at(const matrix& samples, double share) {
    const matrix found = column_quantiles(samples, {share});
    return {found.data(), found.data() + found.size()};
}

/// What the report draws: the fit along each of the most relevant inputs, the others at their
/// medians, and some of the data. Returns those inputs.
template <regression_model Model>
std::vector<Index>
write_regression_overview(const output_folder& folder, const regression<Model>& fit,
                          const regression_data& data, const executor_view& runner,
                          const progress_function& progress) {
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
    const predictions along = fit.predict(grid, runner, progress);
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

} // namespace jeffreys::detail
