#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <boost/math/special_functions/erf.hpp>
#include <boost/sort/pdqsort/pdqsort.hpp>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>
#include <vector>

namespace jeffreys::detail {

/// The value that a standard normal exceeds with this chance.
inline double normal_bound(double chance) {
    using in_double = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    return std::numbers::sqrt2 * boost::math::erfc_inv(2 * chance, in_double());
}

/// The normal quantile at (rank - 3/8) / (count + 1/4), for a rank from 1 to count.
inline double rank_score(double rank, Index count) {
    return -normal_bound((rank - 0.375) / (static_cast<double>(count) + 0.25));
}

/// The score of every whole rank.
inline vector rank_scores(Index count) {
    vector scores(count);
    for (Index i = 0; 2 * i < count; ++i) {
        scores[i] = rank_score(static_cast<double>(i + 1), count);
        scores[count - 1 - i] = -scores[i];
    }
    return scores;
}

/// A series with each value replaced by the score of its rank, and the same for its distance from
/// the median. Both have light tails, whatever the series has. Ties share their mean rank.
class normal_scores {
public:
    /// `table` is `rank_scores(series.size())`.
    normal_scores(const matrix& series, const vector& table)
        : bulk(series.rows(), series.cols()), folded(series.rows(), series.cols()),
          sorted(series.size()) {
        require(!series.hasNaN(), "a series holds NaN, which has no rank");
        std::vector<entry> entries(series.size());
        for (Index i = 0; i < series.size(); ++i) {
            entries[i] = {series.data()[i], i};
        }
        const auto by_value = [](const entry& a, const entry& b) { return a.value < b.value; };
        boost::sort::pdqsort_branchless(entries.begin(), entries.end(), by_value);
        score(entries, table, bulk);

        const Index half = series.size() / 2;
        median = (entries[(series.size() - 1) / 2].value + entries[half].value) / 2;
        for (Index i = 0; i < series.size(); ++i) {
            sorted[i] = entries[i].value;
            entries[i].value = sorted[i] == median ? 0 : std::abs(sorted[i] - median);
        }
        std::vector<entry> by_distance(entries.size());
        std::merge(std::reverse_iterator(entries.begin() + half), entries.rend(),
                   entries.begin() + half, entries.end(), by_distance.begin(), by_value);
        score(by_distance, table, folded);
        median_distance = by_distance[half].value;
    }

    matrix bulk;
    matrix folded;
    vector sorted;
    double median = 0;
    double median_distance = 0;

private:
    struct entry {
        double value;
        Index place;
    };

    static void score(const std::vector<entry>& entries, const vector& table, matrix& scores) {
        for (Index first = 0, end = 1; first < scores.size(); first = end++) {
            while (end < scores.size() && entries[end].value == entries[first].value) {
                ++end;
            }
            const double shared =
                (end - first) % 2 == 1
                    ? table[(first + end) / 2]
                    : rank_score(static_cast<double>(first + end + 1) / 2, scores.size());
            for (Index i = first; i < end; ++i) {
                scores.data()[entries[i].place] = shared;
            }
        }
    }
};

} // namespace jeffreys::detail
