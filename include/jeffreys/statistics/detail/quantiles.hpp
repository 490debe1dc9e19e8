#pragma once

#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

/// A row for each share, and a column for each column: the value with that share of the column
/// below it, interpolated as NumPy does.
inline matrix column_quantiles(const matrix_view& values, std::initializer_list<double> shares) {
    matrix table(std::ssize(shares), values.cols());
    for (Index j = 0; j < values.cols(); ++j) {
        vector sorted = values.col(j);
        std::sort(sorted.data(), sorted.data() + sorted.size());
        for (Index i = 0; const double share : shares) {
            const double place = share * static_cast<double>(sorted.size() - 1);
            const double below = sorted[static_cast<Index>(place)];
            const double above = sorted[static_cast<Index>(std::ceil(place))];
            table(i++, j) = below + (place - std::floor(place)) * (above - below);
        }
    }
    return table;
}

inline double median_of(const vector_view& values) {
    return column_quantiles(matrix::Map(values.data(), values.size(), 1), {0.5})(0, 0);
}

} // namespace jeffreys::detail
