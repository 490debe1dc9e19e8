#pragma once

#include <jeffreys/statistics/detail/normal_scores.hpp>
#include <jeffreys/statistics/detail/symptoms.hpp>
#include <jeffreys/statistics/verdict.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace jeffreys {
namespace detail {

inline std::string walker_list(const std::vector<Index>& walkers) {
    std::string names = walkers.size() == 1 ? "walker " : "walkers ";
    for (std::size_t i = 0; i < walkers.size() && i < 8; ++i) {
        names += text(i > 0 ? ", " : "", walkers[i]);
    }
    return walkers.size() > 8 ? text(names, " and ", walkers.size() - 8, " more") : names;
}

} // namespace detail

JEFFREYS_INLINE void convergence_judge::add(const std::string& name, const matrix_view& series) {
    if (series.rows() < min_steps) {
        length_.note(infinity, "too short: ", series.rows(), " kept steps, and a verdict needs ",
                     min_steps);
        return;
    }
    if (series.minCoeff() == series.maxCoeff()) {
        return; // such as the log probability of a uniform density
    }
    find_trapped_walkers(name, series);
    if (quantiles_.size() != series.size()) {
        quantiles_ = detail::rank_quantiles(series.size());
    }
    const auto scores = detail::score_ranks(series, quantiles_);
    find_drift(name, series, scores.bulk);

    const double agreement = detail::rhat_of(scores);
    max_rhat_ = std::max(max_rhat_, agreement);
    if (agreement >= criteria_.max_rhat) {
        rhat_.note(agreement, "walkers disagree: R-hat of ", name, " is ", agreement, ", over ",
                   criteria_.max_rhat);
    }
    const double size = effective_sample_size(scores.bulk);
    min_ess_ = std::min(min_ess_, size);
    if (size < criteria_.min_ess) {
        ess_.note(1 / size, "too few effective samples: ", std::llround(size), " of ", name,
                  ", under ", std::llround(criteria_.min_ess));
    }
    const double times =
        static_cast<double>(series.rows()) / std::max(autocorrelation_time(scores.bulk), 1.0);
    if (times < criteria_.min_times) {
        length_.note(1 / times, "too short: ", times, " autocorrelation times of ", name,
                     ", under ", criteria_.min_times);
    }
}

JEFFREYS_INLINE void convergence_judge::add_coordinate(const std::string& name,
                                                       const matrix_view& series) {
    if (series.rows() >= min_steps && series.minCoeff() == series.maxCoeff()) {
        stuck_.note(3, "stuck: ", name, " never changed");
    }
    add(name, series);
}

JEFFREYS_INLINE verdict convergence_judge::result() const {
    verdict out;
    for (const finding* kind : {&stuck_, &modes_, &drift_, &rhat_, &ess_, &length_}) {
        if (!kind->sentence.empty()) {
            out.reasons.push_back(kind->sentence);
        }
    }
    if (min_ess_ < infinity) {
        out.min_ess = min_ess_;
        out.max_rhat = max_rhat_;
    } else if (out.reasons.empty()) {
        out.reasons.emplace_back("stuck: no quantity ever changed");
    }
    out.converged = out.reasons.empty();
    return out;
}

JEFFREYS_INLINE void convergence_judge::find_trapped_walkers(const std::string& name,
                                                             const matrix_view& series) {
    if (const auto idle = detail::idle_walkers(series); !idle.empty()) {
        stuck_.note(2, "stuck: ", detail::walker_list(idle), " hardly ever moved");
    }
    const auto apart = detail::separated_walkers(series);
    if (apart.size() == 1) {
        stuck_.note(1, "stuck: ", detail::walker_list(apart), " never came near the others in ",
                    name);
    } else if (!apart.empty()) {
        modes_.note(static_cast<double>(apart.size()),
                    "modes that never mix: ", detail::walker_list(apart),
                    " never met the others in ", name, "; add temperatures, or run longer");
    }
}

JEFFREYS_INLINE void convergence_judge::find_drift(const std::string& name,
                                                   const matrix_view& series,
                                                   const matrix& scores) {
    const estimate change = detail::drift(scores);
    if (std::abs(change.value) > drift_sigmas * change.error) {
        const Index quarter = series.rows() / 4;
        drift_.note(std::abs(change.value), "drift: the mean of ", name, " went from ",
                    series.topRows(quarter).mean(), " in the first quarter to ",
                    series.bottomRows(quarter).mean(), " in the last; warm up for longer");
    }
}

} // namespace jeffreys
