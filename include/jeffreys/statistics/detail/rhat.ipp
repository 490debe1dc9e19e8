#pragma once

#include <jeffreys/statistics/detail/normal_scores.hpp>
#include <jeffreys/statistics/detail/split_walkers.hpp>
#include <jeffreys/statistics/rhat.hpp>

#include <algorithm>

namespace jeffreys {

JEFFREYS_INLINE double rhat(const matrix_view& series) {
    const matrix halves = detail::split_in_time(series);
    const detail::normal_scores scores(halves, detail::rank_scores(halves.size()));
    return std::max(detail::split_walkers(scores.bulk).rhat(),
                    detail::split_walkers(scores.folded).rhat());
}

} // namespace jeffreys
