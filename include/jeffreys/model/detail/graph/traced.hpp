#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/operations/connections.hpp>

#include <memory>
#include <numeric>
#include <utility>
#include <vector>

namespace jeffreys::detail {

using tensor_shape = std::vector<Index>;

/// The most entries in a tensor that depends on the code, in a constant one, and in the code.
inline constexpr Index most_units = Index{1} << 24;
inline constexpr Index most_constants = Index{1} << 27;
inline constexpr Index most_coordinates = 4096;

/// The most weights and connections in all, and the most tangents of one tensor.
inline constexpr Index most_numbers = Index{1} << 29;

/// The product of the sizes. Refuses one past `most_constants`.
inline Index entries_in(const tensor_shape& shape) {
    double count = 1;
    double without_zeros = 1;
    for (const Index size : shape) {
        require(size >= 0, "a tensor has an axis of size ", size);
        count *= static_cast<double>(size);
        without_zeros *= static_cast<double>(size > 0 ? size : 1);
    }
    require(without_zeros <= most_constants, "a tensor has ", without_zeros,
            " entries, past the limit of ", most_constants);
    return static_cast<Index>(count);
}

/// A tensor of a graph that is being built: a view of a step's units, or of constants. Reshaping,
/// transposing, slicing, padding and repeating only change the view.
struct traced {
    tensor_shape shape{};
    std::vector<unit_index> places{}; ///< Of each entry, in row-major order; -1 stands for zero.
    Index step = -1;
    std::shared_ptr<const vector> constants{}; ///< Null if it depends on the code.

    bool is_constant() const { return constants != nullptr; }
    Index size() const { return std::ssize(places); }
};

inline std::vector<unit_index> counting_places(Index size) {
    std::vector<unit_index> places(size);
    std::iota(places.begin(), places.end(), 0);
    return places;
}

inline traced constant_tensor(tensor_shape shape, vector values) {
    require(entries_in(shape) == values.size(), "a tensor of ", entries_in(shape), " entries has ",
            values.size(), " values");
    return {std::move(shape), counting_places(values.size()), -1,
            std::make_shared<const vector>(std::move(values))};
}

/// A constant's entries, in row-major order.
inline vector values_of(const traced& x) {
    vector values(x.size());
    for (Index i = 0; i < x.size(); ++i) {
        values[i] = x.places[i] < 0 ? 0 : (*x.constants)[x.places[i]];
    }
    return values;
}

/// Entry i is entry entries[i] of x, or zero for -1.
inline traced pick(const traced& x, tensor_shape shape, std::vector<unit_index> entries) {
    for (unit_index& entry : entries) {
        entry = entry < 0 ? -1 : x.places[entry];
    }
    return {std::move(shape), std::move(entries), x.step, x.constants};
}

/// The places of a tensor that is stored with this axis innermost.
inline std::vector<unit_index> places_along(const tensor_shape& shape, Index axis) {
    std::vector<unit_index> places = counting_places(entries_in(shape));
    if (axis >= std::ssize(shape)) {
        return places;
    }
    const auto channels = static_cast<unit_index>(shape[axis]);
    const auto inner = static_cast<unit_index>(entries_in({shape.begin() + axis + 1, shape.end()}));
    for (unit_index& i : places) {
        i = (i / (channels * inner) * inner + i % inner) * channels + i / inner % channels;
    }
    return places;
}

/// The axis along which neighbours lie side by side in memory, or else the rank.
inline Index inner_axis(const traced& x) {
    Index first = 0;
    while (first < x.size() && x.places[first] < 0) {
        ++first;
    }
    for (Index axis = std::ssize(x.shape) - 1, stride = 1; axis >= 0; stride *= x.shape[axis--]) {
        if (x.shape[axis] > 1 && first + stride < x.size() &&
            x.places[first + stride] == x.places[first] + 1) {
            return axis;
        }
    }
    return std::ssize(x.shape);
}

/// Places for a result of this shape that keep the channels of x together.
inline std::vector<unit_index> places_like(const traced& x, const tensor_shape& shape) {
    return places_along(shape, shape.size() == x.shape.size() ? inner_axis(x) : std::ssize(shape));
}

} // namespace jeffreys::detail
