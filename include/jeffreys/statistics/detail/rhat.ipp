#pragma once

#include <jeffreys/statistics/detail/normal_scores.hpp>
#include <jeffreys/statistics/rhat.hpp>

namespace jeffreys {

JEFFREYS_INLINE double rhat(const matrix_view& series) {
    detail::require(series.rows() >= 4 && series.cols() > 0, "R-hat needs at least four steps");
    return detail::rhat_of(detail::score_ranks(series, detail::rank_quantiles(series.size())));
}

} // namespace jeffreys
