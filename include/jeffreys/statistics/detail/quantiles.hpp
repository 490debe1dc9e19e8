#pragma once

#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

/// The value with that share of the sorted values below it, interpolated as NumPy does.
inline double sorted_quantile(const vector_view& sorted, double share) {
    const double place = share * static_cast<double>(sorted.size() - 1);
    const double below = sorted[static_cast<Index>(place)];
    const double above = sorted[static_cast<Index>(std::ceil(place))];
    return below == above ? below : below + (place - std::floor(place)) * (above - below);
}

inline vector sorted_copy(vector values) {
    std::sort(values.data(), values.data() + values.size());
    return values;
}

/// A row for each share, and a column for each column.
inline matrix column_quantiles(const matrix_view& values, std::initializer_list<double> shares) {
    matrix table(std::ssize(shares), values.cols());
    for (Index j = 0; j < values.cols(); ++j) {
        const vector sorted = sorted_copy(values.col(j));
        for (Index i = 0; const double share : shares) {
            table(i++, j) = sorted_quantile(sorted, share);
        }
    }
    return table;
}

inline double median_of(const vector_view& values) {
    return sorted_quantile(sorted_copy(values), 0.5);
}

} // namespace jeffreys::detail
