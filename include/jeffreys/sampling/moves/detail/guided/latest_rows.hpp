#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>

namespace jeffreys::detail {

/// The place for one more row in an array of a state's tuning that keeps the latest `most` of them.
/// `count` is how many it has been given.
inline matrix::RowXpr next_row(matrix& rows, double& count, Index most, Index columns) {
    require(count >= 0 && count < 0x1p52 &&
                rows.rows() == std::min(static_cast<Index>(count), most) &&
                (rows.rows() == 0 || rows.cols() == columns),
            "this state's record of its warm-up is damaged");
    const Index place = static_cast<Index>(count++) % most;
    rows.conservativeResize(std::max(rows.rows(), place + 1), columns);
    return rows.row(place);
}

} // namespace jeffreys::detail
