#pragma once

#include <jeffreys/statistics/detail/examine.hpp>
#include <jeffreys/statistics/detail/rulings.hpp>
#include <jeffreys/statistics/verdict.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace jeffreys {

JEFFREYS_INLINE std::string describe_thresholds(const verdict& found) {
    const convergence_criteria& limits = found.criteria;
    const std::string words =
        detail::text(limits.min_ess, " effective samples, ", limits.min_times,
                     " autocorrelation times, and R-hat under ", limits.max_rhat);
    return found.max_rhat < limits.max_rhat || found.allowed_rhat <= limits.max_rhat
               ? words
               : detail::text(words, " (", detail::with_decimals(found.allowed_rhat, 3),
                              " with these walkers' noise)");
}

JEFFREYS_INLINE std::string to_string(const verdict& found) {
    std::string words = "Verdict: not converged, so do not rely on these numbers.\n";
    if (found.converged) {
        words = detail::text("Verdict: converged, with at least ", std::llround(found.min_ess),
                             " effective samples and R-hat at most ",
                             detail::with_decimals(found.max_rhat, 3),
                             ".\nThresholds: ", describe_thresholds(found), ".\n");
    }
    for (const std::string& reason : found.reasons) {
        words += "  - " + reason + '\n';
    }
    for (const std::string& note : found.notes) {
        words += "Note: " + note + ".\n";
    }
    return words;
}

JEFFREYS_INLINE double detail::most_effective_samples(const matrix_view& series) {
    if (series.rows() < 4 || series.minCoeff() == series.maxCoeff()) {
        return infinity;
    }
    const matrix halves = split_in_time(series);
    return split_walkers(normal_scores(halves, rank_scores(halves.size())).bulk).effective_size();
}

JEFFREYS_INLINE bool convergence_judge::can_judge(const matrix_view& series) {
    fewest_steps_ = std::min(fewest_steps_, series.rows());
    if (series.rows() < min_steps) {
        return false;
    }
    detail::require(series.cols() > 0, "a series has no walkers");
    detail::require(!series.hasNaN(), "a series holds NaN, which has no rank");
    return series.minCoeff() < series.maxCoeff(); // not a uniform density's log probability
}

JEFFREYS_INLINE void convergence_judge::add(const std::string& name, const matrix_view& series) {
    if (can_judge(series)) {
        const auto read = [&](Index first, Index count) -> matrix {
            return series.middleRows(first, count);
        };
        records_.push_back(detail::examine(
            name, series, {detail::tally_parts(series.rows(), series.cols(), read)[0]},
            rank_scores_));
    }
}

JEFFREYS_INLINE void convergence_judge::add_coordinate(const std::string& name,
                                                       const matrix_view& series) {
    if (can_judge(series)) {
        add(name, series);
    } else {
        add_coordinate(name, series, {});
    }
}

JEFFREYS_INLINE void convergence_judge::add_coordinate(const std::string& name,
                                                       const matrix_view& series,
                                                       detail::quantity_context context) {
    if (can_judge(series)) {
        records_.push_back(detail::examine(name, series, std::move(context), rank_scores_));
    } else if (series.rows() >= min_steps && constant_.empty()) {
        constant_ = detail::text("stuck: ", name,
                                 " never changed; start the walkers at different values of it");
    }
}

JEFFREYS_INLINE verdict convergence_judge::result() const {
    const detail::rulings found(records_, criteria_);
    verdict out{false,     found.reasons(), found.min_ess(), found.max_rhat(), found.allowed_rhat(),
                criteria_, found.notes()};
    if (!constant_.empty()) {
        out.reasons.insert(out.reasons.begin(), constant_);
    }
    if (fewest_steps_ < min_steps) {
        out.reasons.push_back(detail::text("too short: ", fewest_steps_,
                                           " kept steps, and a verdict needs ", min_steps,
                                           "; run longer"));
    } else if (records_.empty() && constant_.empty()) {
        out.reasons.emplace_back(
            "stuck: no quantity ever changed; check the density and the start");
    }
    out.converged = out.reasons.empty();
    return out;
}

} // namespace jeffreys
