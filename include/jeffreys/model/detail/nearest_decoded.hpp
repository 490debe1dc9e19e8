#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

#include <algorithm>
#include <vector>

namespace jeffreys::detail {

/// For each target, which of the codes has the nearest finite value, or else the first.
inline std::vector<Index> nearest_decoded(const row_function& map, const matrix_view& codes,
                                          const matrix_view& targets, const executor_view& runner) {
    const Index group = rows_that_fit(2000, std::max(targets.cols(), codes.rows()));
    std::vector<Index> nearest;
    for (Index start = 0; start < targets.rows(); start += group) {
        matrix distances(std::min(group, targets.rows() - start), codes.rows());
        for_row_blocks(runner, codes.rows(), targets.cols(), [&](Index first, Index count) {
            const matrix values = map(codes.middleRows(first, count));
            for (Index i = 0; i < distances.rows(); ++i) {
                interruption_point();
                for (Index j = 0; j < count; ++j) {
                    distances(i, first + j) =
                        (values.row(j) - targets.row(start + i)).squaredNorm();
                }
            }
        });
        for (Index i = 0; i < distances.rows(); ++i) {
            Index best = 0;
            double least = infinity;
            for (Index j = 0; j < codes.rows(); ++j) {
                if (distances(i, j) < least) {
                    least = distances(i, j);
                    best = j;
                }
            }
            nearest.push_back(best);
        }
    }
    return nearest;
}

} // namespace jeffreys::detail
