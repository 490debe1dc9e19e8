#pragma once

// The numbers behind the figures that any run has: traces, marginals and the corner plot.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/geometry_folder.hpp>
#include <jeffreys/io/geometry_parts.hpp>
#include <jeffreys/io/stored_chain.hpp>
#include <jeffreys/statistics/sample_blocks.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <vector>

namespace cli {

namespace jf = jeffreys;

/// Up to 500 steps of 32 walkers: the chosen parameters, and then the log density.
inline void write_traces(const jf::detail::described_arrays& out, const jf::stored_chain& chain,
                         const std::vector<jf::Index>& parameters) {
    const jf::Index steps = std::min<jf::Index>(chain.steps(), 500);
    const jf::Index walkers = std::min<jf::Index>(chain.walkers(), 32);
    const jf::Index count = std::ssize(parameters);
    jf::matrix traces(steps * walkers, count + 1);
    jf::vector numbers(steps);
    for (jf::Index i = 0; i < steps; ++i) {
        const jf::Index step = i * chain.steps() / steps;
        const jf::matrix points = chain.read_steps(step, 1);
        traces.block(i * walkers, 0, walkers, count) = points(Eigen::seqN(0, walkers), parameters);
        traces.block(i * walkers, count, walkers, 1) =
            chain.read_log_prob(step, 1).leftCols(walkers).transpose();
        numbers[i] = static_cast<double>((step + 1) * chain.state.plan.thin);
    }
    out.put("traces", traces, {steps, walkers, count + 1});
    out.put_list("trace_steps", numbers);
}

/// The heights above which a histogram holds 95% and 68% of `total`.
inline Eigen::RowVectorXd contour_levels(jf::vector heights, double total) {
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
inline void write_histograms(const jf::detail::described_arrays& out, const jf::matrix& points) {
    constexpr jf::Index bins = 30;
    const jf::Index count = points.cols();
    const jf::matrix limits = jf::detail::column_quantiles(points, jf::vector{{0.001, 0.999}});
    jf::matrix edges(count, bins + 1);
    jf::matrix places(points.rows(), count); // in bins
    for (jf::Index j = 0; j < count; ++j) {
        const double margin = limits(0, j) < limits(1, j) ? 0 : 0.5 + 1e-3 * std::abs(limits(0, j));
        edges.row(j).setLinSpaced(limits(0, j) - margin, limits(1, j) + margin);
        places.col(j) =
            (points.col(j).array() - edges(j, 0)) / (edges(j, bins) - edges(j, 0)) * (bins - 1e-9);
    }
    const auto inside = [](double place) { return place >= 0 && place < bins; };
    const auto total = static_cast<double>(points.rows());
    jf::matrix marginals = jf::matrix::Zero(count, bins);
    jf::matrix pairs = jf::matrix::Zero(count * count, bins * bins);
    jf::matrix levels(count * count, 2);
    for (jf::Index pair = 0; pair < count * count; ++pair) {
        const jf::Index i = pair / count;
        const jf::Index j = pair % count;
        for (const auto place : places.rowwise()) {
            if (inside(place[i]) && inside(place[j])) {
                const auto bin = static_cast<jf::Index>(place[i]);
                pairs(pair, bin * bins + static_cast<jf::Index>(place[j])) += 1;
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

inline void write_overview(const std::filesystem::path& folder, const jf::stored_chain& chain,
                           const std::vector<jf::Index>& parameters) {
    const jf::detail::described_arrays out(folder / "overview", "overview");
    jf::matrix points;
    if (chain.steps() > 0) {
        points = jf::detail::thin_samples(
            chain, std::clamp<jf::Index>(4'000'000 / chain.dimension(), 100, 200'000));
        jf::detail::require(points.allFinite(), (folder / "chain.npy").string(),
                            " holds a NaN or an infinity; it is damaged, so sample again");
        write_traces(out, chain, parameters);
        write_histograms(out, points(Eigen::seqN(0, points.rows()), parameters));
        out.put("quantiles", jf::detail::column_quantiles(points, jf::vector{{0.05, 0.5, 0.95}}));
    }
    out.finish({{"parameters", parameters},
                {"samples", jf::detail::sample_count(chain)},
                {"samples_binned", points.rows()}});
}

} // namespace cli
