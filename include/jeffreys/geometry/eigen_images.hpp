#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>
#include <jeffreys/statistics/principal_axes.hpp>

#include <algorithm>

namespace jeffreys {

/// The leading right singular vectors of the uncentred data, one a row. Each is signed so that its
/// largest entry is positive, and is as long as the data's rows are in root mean square.
template <executor Executor = serial_executor>
matrix eigen_images(const matrix_view& data, Index count = 5, const Executor& runner = {}) {
    detail::require(count > 0 && data.size() > 0, count, " eigen-images of ", data.rows(),
                    " examples were asked for; both must be positive");
    const principal_axes found = find_principal_axes(
        detail::borrowed_rows{data}, [](const matrix_view& rows) { return matrix(rows); },
        {.count = std::min(count, data.rows()), .centred = false}, runner);
    return found.radius * found.axes;
}

} // namespace jeffreys
