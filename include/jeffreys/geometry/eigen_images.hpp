#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/point_set.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/principal_axes.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys {

/// The leading right singular vectors of the uncentred data, one a row. Each is signed so that its
/// largest entry is positive, and is as long as the data's rows are in root mean square.
template <executor Executor = serial_executor>
matrix eigen_images(const matrix_view& data, Index count = 5, const Executor& runner = {}) {
    detail::require(count > 0 && data.size() > 0, count, " eigen-images of ", data.rows(),
                    " examples were asked for; both must be positive");
    // The samples are the rows' numbers, since samples are copied and rows may be long.
    const point_set numbers(
        matrix(vector::LinSpaced(data.rows(), 0, static_cast<double>(data.rows() - 1))));
    const auto look_up = [&](const matrix_view& chosen) {
        matrix rows(chosen.rows(), data.cols());
        for (Index i = 0; i < rows.rows(); ++i) {
            rows.row(i) = data.row(std::lround(chosen(i, 0)));
        }
        return rows;
    };
    const principal_axes found = find_principal_axes(
        numbers, look_up, {.count = std::min(count, data.rows()), .centred = false}, runner);
    return found.radius * found.axes;
}

} // namespace jeffreys
