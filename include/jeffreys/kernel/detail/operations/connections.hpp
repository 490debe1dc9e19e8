#pragma once

#include <cstdint>

namespace jeffreys::detail {

/// The number of a unit in its tensor.
using unit_index = std::int32_t;

/// Unit `to` of a result takes unit `from` of an input, with this weight.
struct link {
    unit_index to;
    unit_index from;
    double weight = 1;
};

/// Adds a matrix times the channels that start at unit `from` to those that start at unit `to`.
/// Strides, padding, dilation, groups and transposition are all lists of these.
struct tap {
    unit_index to;
    unit_index from;
    unit_index matrix;
};

} // namespace jeffreys::detail
