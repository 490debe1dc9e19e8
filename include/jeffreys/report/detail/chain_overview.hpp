#pragma once

// The numbers behind the figures that any run has: traces, marginals and the corner plot.

#include <jeffreys/report/detail/geometry_folder.hpp>
#include <jeffreys/run/stored_chain.hpp>
#include <jeffreys/statistics/detail/quantiles.hpp>

#include <algorithm>
#include <functional>

namespace jeffreys::detail {

/// Up to 500 steps of 32 walkers: the chosen parameters, and then the log density.
inline void write_traces(const described_arrays& out, const stored_chain& chain,
                         const std::vector<Index>& parameters) {
    const Index steps = std::min<Index>(chain.steps(), 500);
    const Index walkers = std::min<Index>(chain.walkers(), 32);
    const Index count = std::ssize(parameters);
    matrix traces(steps * walkers, count + 1);
    vector numbers(steps);
    for (Index i = 0; i < steps; ++i) {
        const Index step = i * chain.steps() / steps;
        const matrix points = chain.read_steps(step, 1);
        traces.block(i * walkers, 0, walkers, count) = points(Eigen::seqN(0, walkers), parameters);
        traces.block(i * walkers, count, walkers, 1) =
            chain.read_log_prob(step, 1).leftCols(walkers).transpose();
        numbers[i] = static_cast<double>((step + 1) * chain.state.plan.thin);
    }
    out.put("traces", traces, {steps, walkers, count + 1});
    out.put_list("trace_steps", numbers);
}

/// The heights above which a histogram holds 95% and 68% of `total`.
inline Eigen::RowVectorXd contour_levels(vector heights, double total) {
    std::sort(heights.begin(), heights.end(), std::greater{});
    Eigen::RowVectorXd levels = Eigen::RowVectorXd::Zero(2);
    double held = 0;
    for (const double height : heights) {
        levels[0] = held < 0.95 * total ? height : levels[0];
        levels[1] = held < 0.68 * total ? height : levels[1];
        held += height;
    }
    return levels;
}

/// Histograms of each parameter and each pair, over all but the outer thousandth on either side.
inline void write_histograms(const described_arrays& out, const matrix& points) {
    constexpr Index bins = 30;
    const Index count = points.cols();
    const matrix limits = column_quantiles(points, {0.001, 0.999});
    matrix edges(count, bins + 1);
    matrix places(points.rows(), count); // in bins
    for (Index j = 0; j < count; ++j) {
        const double margin = limits(0, j) < limits(1, j) ? 0 : 0.5 + 1e-3 * std::abs(limits(0, j));
        edges.row(j).setLinSpaced(limits(0, j) - margin, limits(1, j) + margin);
        places.col(j) =
            (points.col(j).array() - edges(j, 0)) / (edges(j, bins) - edges(j, 0)) * (bins - 1e-9);
    }
    const auto inside = [](double place) { return place >= 0 && place < bins; };
    const auto total = static_cast<double>(points.rows());
    matrix marginals = matrix::Zero(count, bins);
    matrix pairs = matrix::Zero(count * count, bins * bins);
    matrix levels(count * count, 2);
    for (Index pair = 0; pair < count * count; ++pair) {
        const Index i = pair / count;
        const Index j = pair % count;
        for (const auto place : places.rowwise()) {
            if (inside(place[i]) && inside(place[j])) {
                const auto bin = static_cast<Index>(place[i]);
                pairs(pair, bin * bins + static_cast<Index>(place[j])) += 1;
                marginals(i, bin) += i == j ? 1 : 0;
            }
        }
        levels.row(pair) = contour_levels(pairs.row(pair).transpose(), total);
    }
    out.put("edges", edges);
    out.put("marginals", marginals);
    out.put("pairs", pairs, {count, count, bins, bins});
    out.put("levels", levels, {count, count, 2});
}

inline void write_overview(const std::filesystem::path& folder, const stored_chain& chain,
                           const std::vector<Index>& parameters) {
    const described_arrays out(folder / "overview", "overview");
    matrix points;
    if (chain.steps() > 0) {
        points =
            thin_samples(chain, std::clamp<Index>(4'000'000 / chain.dimension(), 100, 200'000));
        require(points.allFinite(), (folder / "chain.npy").string(),
                " holds a NaN or an infinity; it is damaged, so sample again");
        write_traces(out, chain, parameters);
        write_histograms(out, points(Eigen::seqN(0, points.rows()), parameters));
        out.put("quantiles", column_quantiles(points, {0.05, 0.5, 0.95}));
    }
    out.finish({{"parameters", parameters},
                {"samples", sample_count(chain)},
                {"samples_binned", points.rows()}});
}

} // namespace jeffreys::detail
