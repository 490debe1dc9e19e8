#pragma once

// From one quantity's series to its record.

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/statistics/detail/influence.hpp>
#include <jeffreys/statistics/detail/normal_scores.hpp>
#include <jeffreys/statistics/detail/number_text.hpp>
#include <jeffreys/statistics/detail/quantity_record.hpp>
#include <jeffreys/statistics/detail/split_walkers.hpp>
#include <jeffreys/statistics/detail/symptoms.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

namespace jeffreys::detail {

inline effective_size size_of(const matrix& halves, split_walkers& split) {
    const double size = split.effective_size();
    const Index walkers = halves.cols() / 2;
    matrix average(2 * halves.rows(), 1);
    average.topRows(halves.rows()) = halves.leftCols(walkers).rowwise().mean();
    average.bottomRows(halves.rows()) = halves.rightCols(walkers).rowwise().mean();
    const double coupling = size * variance_of_mean(average) / split.variance();
    return {size, walkers > 1 && coupling > 0 ? coupling : 1};
}

inline effective_size size_of(const matrix& halves) {
    split_walkers split(halves);
    return size_of(halves, split);
}

/// The mean or the sd, as a user would compute it.
inline double moment(const matrix_view& values, bool spread) {
    const double mean = values.mean();
    return spread ? std::sqrt((values.array() - mean).square().mean()) : mean;
}

inline departure drift_of(const std::string& name, const matrix_view& series, const matrix& scores,
                          bool spread) {
    const estimate change = drift(joined_in_time(scores));
    const Index quarter = series.rows() / 4;
    return {std::abs(change.value) / change.error, std::abs(change.value),
            sentence("drift: the ", spread ? "sd" : "mean", " of ", name, " went from ",
                     moment(series.topRows(quarter), spread), " in the first quarter to ",
                     moment(series.bottomRows(quarter), spread),
                     " in the last; warm up for longer")};
}

/// The walker whose mean score is furthest from the median walker's. The error is what the
/// autocorrelation predicts or, if that is larger, what the walkers' scatter shows.
inline departure odd_walker_of(const std::string& name, const matrix_view& series,
                               const split_walkers& split, double time, bool spread) {
    const Index walkers = series.cols();
    vector gaps = (split.means().head(walkers) + split.means().tail(walkers)) / 2;
    gaps = (gaps.array() - median_of(gaps)).abs();
    const Index odd = std::max_element(gaps.data(), gaps.data() + walkers) - gaps.data();
    const double predicted =
        std::sqrt(split.within_variance() * time / static_cast<double>(series.rows()));
    const double error = std::max(predicted, walkers >= 8 ? 1.4826 * median_of(gaps) : 0);
    const Index usual = std::min_element(gaps.data(), gaps.data() + walkers) - gaps.data();
    return {gaps[odd] / error, gaps[odd],
            sentence("odd walker: the ", spread ? "sd" : "mean", " of ", name, " is ",
                     moment(series.col(odd), spread), " for walker ", odd, ", and ",
                     moment(series.col(usual), spread),
                     " for a typical one; warm up for longer or, if it may be in another mode, add "
                     "temperatures")};
}

/// Paths begin at samples, so if divergences have no place, the scores of their starts are
/// standard normal. The ranks are those of the values, and of their distances from the median.
inline departure cluster_of(const std::string& name, const vector& places,
                            const normal_scores& scores) {
    const vector& sorted = scores.sorted;
    const auto count = static_cast<double>(sorted.size());
    double side = 0;
    double inward = 0;
    for (const double place : places) {
        const auto [from, to] =
            std::equal_range(sorted.data(), sorted.data() + sorted.size(), place);
        const double share =
            static_cast<double>((from - sorted.data()) + (to - sorted.data()) + 1) /
            (2 * count + 2);
        side -= normal_bound(share);
        inward -= normal_bound(std::min(2 * std::min(share, 1 - share), 1 - 1 / count));
    }
    const double sum = std::max(std::abs(side), inward);
    const auto paths = static_cast<double>(places.size());
    const vector seen = sorted_copy(places);
    return {sum / std::sqrt(paths), sum / paths,
            sentence("divergences: ", places.size(), " of them cluster where ", name, " is ",
                     inward > std::abs(side) ? "near its median"
                     : side < 0              ? "low"
                                             : "high",
                     ", mostly from ", sorted_quantile(seen, 0.25), " to ",
                     sorted_quantile(seen, 0.75),
                     ", and the walkers may miss what lies there; reparameterise (non-centre a "
                     "hierarchy), or raise the target acceptance")};
}

/// `table` is the `rank_scores` of the split series, and is kept from one quantity to the next.
inline quantity_record examine(const std::string& name, const matrix_view& series,
                               quantity_context context, vector& table) {
    interruption_point();
    const matrix halves = split_in_time(series);
    if (table.size() != halves.size()) {
        table = rank_scores(halves.size());
    }
    const normal_scores scores(halves, table);
    quantity_record out{name, static_cast<double>(series.rows()),
                        static_cast<double>(series.cols())};
    out.idle = idle_walkers(series);
    out.apart = separated_walkers(series);

    for (const bool spread : {false, true}) {
        const matrix& values = spread ? scores.folded : scores.bulk;
        split_walkers split(values);
        if (spread && split.variance() == 0) {
            break; // two values, equally often
        }
        const auto [time, corrected] = split.time_within();
        const int which = spread ? 1 : 0;
        out.time = spread ? out.time : time;
        out.sizes[spread ? 3 : 0] = size_of(values, split);
        out.agreements[which] = {split.rhat(), corrected};
        out.drifts[which] = drift_of(name, series, values, spread);
        if (series.cols() >= 3) {
            out.odd_walkers[which] = odd_walker_of(name, series, split, corrected, spread);
        }
    }
    out.sizes[1] = size_of(at_most(halves, sorted_quantile(scores.sorted, 0.05)));
    out.sizes[2] = size_of(at_most(halves, sorted_quantile(scores.sorted, 0.95)));

    out.parts = std::move(context.parts);
    out.median = scores.median - out.parts.origin;
    out.heavy_tails =
        part_reaches(out.parts.stretches, out.median).show_heavy_tails(scores.median_distance);
    out.power_tails = has_power_tails(scores.sorted, scores.median);
    if (const double sd = moment(halves, true); !out.heavy_tails && sd > 0 && sd < infinity) {
        out.sizes[4] = size_of(((halves.array() - halves.mean()) / sd).square().matrix());
    }
    if (context.divergent.size() >= 4) {
        out.divergences = cluster_of(name, context.divergent, scores);
    }
    return out;
}

} // namespace jeffreys::detail
