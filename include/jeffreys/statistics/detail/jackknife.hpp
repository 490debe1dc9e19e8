#pragma once

#include <jeffreys/core/types.hpp>

namespace jeffreys::detail {

/// How far each part of a sample pulls an estimate, as a column; `without(i)` is the estimate from
/// all but part i. The error of the column's mean is that of the estimate.
template <std::invocable<Index> Without>
matrix jackknife(double whole, Index parts, const Without& without) {
    matrix pulls(parts, 1);
    for (Index i = 0; i < parts; ++i) {
        pulls(i, 0) = static_cast<double>(parts - 1) * (whole - without(i));
    }
    return pulls;
}

} // namespace jeffreys::detail
