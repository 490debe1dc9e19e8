#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <boost/math/special_functions/erf.hpp>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// A series with each value replaced by the normal quantile of its rank, and the same for its
/// distance from the median. Both have light tails, whatever the series has.
struct normal_scores {
    matrix bulk;
    matrix folded;
};

/// The quantile at (rank - 3/8) / (count + 1/4), for each rank from 1 to count.
inline vector rank_quantiles(Index count) {
    using in_double = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    vector quantiles(count);
    for (Index i = 0; 2 * i < count; ++i) {
        const double share = (static_cast<double>(i) + 0.625) / (static_cast<double>(count) + 0.25);
        quantiles[count - 1 - i] =
            std::numbers::sqrt2 * boost::math::erfc_inv(2 * share, in_double());
        quantiles[i] = -quantiles[count - 1 - i];
    }
    return quantiles;
}

inline normal_scores score_ranks(const matrix_view& series, const vector& quantiles) {
    std::vector<std::pair<double, Index>> sorted;
    sorted.reserve(series.size());
    for (const double value : series.reshaped<Eigen::RowMajor>()) {
        require(!std::isnan(value), "a series holds NaN, which has no rank");
        sorted.emplace_back(value, std::ssize(sorted));
    }
    const auto scores = [&] { // ties share the quantile of their middle rank
        matrix result(series.rows(), series.cols());
        for (Index first = 0, end = 0; first < series.size(); first = end) {
            while (end < series.size() && sorted[end].first == sorted[first].first) {
                ++end;
            }
            const double score =
                (quantiles[(first + end - 1) / 2] + quantiles[(first + end) / 2]) / 2;
            for (Index i = first; i < end; ++i) {
                result.data()[sorted[i].second] = score;
            }
        }
        return result;
    };
    const auto by_value = [](const auto& a, const auto& b) { return a.first < b.first; };
    std::sort(sorted.begin(), sorted.end(), by_value);
    matrix bulk = scores();
    const auto middle = sorted.begin() + series.size() / 2;
    const double median = middle->first;
    for (auto& entry : sorted) {
        entry.first = entry.first == median ? 0 : std::abs(entry.first - median);
    }
    decltype(sorted) by_distance(sorted.size());
    std::merge(std::reverse_iterator(middle), sorted.rend(), middle, sorted.end(),
               by_distance.begin(), by_value);
    sorted = std::move(by_distance);
    return {std::move(bulk), scores()};
}

/// Each walker's first and last half, side by side.
inline matrix split_in_time(const matrix_view& series) {
    matrix halves(series.rows() / 2, 2 * series.cols());
    halves.leftCols(series.cols()) = series.topRows(halves.rows());
    halves.rightCols(series.cols()) = series.bottomRows(halves.rows());
    return halves;
}

inline double split_rhat(const matrix_view& series) {
    const matrix halves = split_in_time(series);
    const auto steps = static_cast<double>(halves.rows());
    const auto chains = static_cast<double>(halves.cols());
    const Eigen::RowVectorXd means = halves.colwise().mean();
    const double within = (halves.rowwise() - means).squaredNorm() / (chains * (steps - 1));
    const double between = (means.array() - means.mean()).square().sum() / (chains - 1);
    return within > 0 ? std::sqrt((steps - 1) / steps + between / within) : infinity;
}

inline double rhat_of(const normal_scores& scores) {
    return std::max(split_rhat(scores.bulk), split_rhat(scores.folded));
}

} // namespace jeffreys::detail
