#pragma once

// Rearrangements of a tensor, which cost nothing when the graph runs.

#include <jeffreys/io/detail/number_bytes.hpp>
#include <jeffreys/model/detail/graph/convolution_taps.hpp>
#include <jeffreys/model/detail/graph/traced.hpp>

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace jeffreys::detail::onnx {

using index_list = std::vector<Index>;

inline Index rank_of(const traced& x) { return std::ssize(x.shape); }

/// Of the axes from `first` up to `end`.
inline Index entries_between(const tensor_shape& shape, Index first, Index end) {
    return entries_in({shape.begin() + first, shape.begin() + end});
}

inline Index stride_of(const tensor_shape& shape, Index axis) {
    return entries_between(shape, axis + 1, std::ssize(shape));
}

inline index_list counting(Index first, Index end) {
    index_list numbers(std::max<Index>(end - first, 0));
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
}

/// A negative one counts from the end.
inline Index place_among(Index place, Index count, const char* what = "axis") {
    if (place < -count || place >= count) {
        refuse("it asks for ", what, " ", place, " of ", count,
               what == std::string_view("entry")
                   ? text("; if that is a label, give 0 to ", count - 1)
                   : "");
    }
    return place < 0 ? place + count : place;
}

inline traced filled(tensor_shape shape, double number) {
    std::vector<unit_index> places(entries_in(shape));
    return {std::move(shape), std::move(places), -1,
            std::make_shared<const vector>(vector::Constant(1, number))};
}

inline traced scalar(double number) { return filled({}, number); }

inline traced listed(const index_list& numbers) {
    vector values(std::ssize(numbers));
    std::ranges::copy(numbers, values.data());
    return constant_tensor({std::ssize(numbers)}, std::move(values));
}

/// The value of a constant whose entries are all the same.
inline std::optional<double> uniform_value(const traced& x) {
    if (!x.is_constant() || x.size() == 0) {
        return {};
    }
    const vector values = values_of(x);
    return std::all_of(values.data(), values.data() + values.size(),
                       [&](double number) { return number == values[0]; })
               ? std::optional(values[0])
               : std::nullopt;
}

inline traced reshaped(traced x, tensor_shape shape) {
    if (entries_in(shape) != x.size()) {
        refuse("the shape ", shape_text(x.shape), " cannot become ", shape_text(shape));
    }
    x.shape = std::move(shape);
    return x;
}

/// Entry (i, j, ...) is i * strides[0] + j * strides[1] + ...
inline std::vector<unit_index> strided_entries(const tensor_shape& shape,
                                               const index_list& strides) {
    std::vector<unit_index> entries(entries_in(shape));
    Index done = entries.empty() ? 0 : 1;
    for (Index axis = std::ssize(shape) - 1; axis >= 0; done *= shape[axis--]) {
        for (Index i = done; i < done * shape[axis]; ++i) {
            entries[i] = static_cast<unit_index>(entries[i - done] + strides[axis]);
        }
    }
    return entries;
}

inline traced transposed(const traced& x, const index_list& order) {
    require(std::ranges::is_permutation(order, counting(0, rank_of(x))),
            "its order of axes does not fit a tensor with ", rank_of(x));
    tensor_shape shape;
    index_list strides;
    for (const Index axis : order) {
        shape.push_back(x.shape[axis]);
        strides.push_back(stride_of(x.shape, axis));
    }
    return pick(x, shape, strided_entries(shape, strides));
}

inline tensor_shape common_shape(const tensor_shape& a, const tensor_shape& b) {
    tensor_shape shape = a.size() < b.size() ? b : a;
    const tensor_shape& shorter = a.size() < b.size() ? a : b;
    for (std::size_t k = 0; k < shorter.size(); ++k) {
        Index& size = shape[shape.size() - shorter.size() + k];
        if (size != shorter[k] && size != 1 && shorter[k] != 1) {
            refuse("the shapes ", shape_text(a), " and ", shape_text(b), " do not broadcast");
        }
        size = size == 1 ? shorter[k] : size;
    }
    return shape;
}

/// For each entry of the shape `to`, the one of `from` that broadcasts to it.
inline std::vector<unit_index> broadcast_entries(const tensor_shape& from, const tensor_shape& to) {
    if (common_shape(from, to) != to) {
        refuse("the shape ", shape_text(from), " does not broadcast to ", shape_text(to));
    }
    index_list strides(to.size() - from.size());
    for (Index axis = 0; axis < std::ssize(from); ++axis) {
        strides.push_back(from[axis] == 1 ? 0 : stride_of(from, axis));
    }
    return strided_entries(to, strides);
}

inline traced broadcast(const traced& x, const tensor_shape& shape) {
    return x.shape == shape ? x : pick(x, shape, broadcast_entries(x.shape, shape));
}

inline tensor_shape with_size(tensor_shape shape, Index axis, Index size) {
    shape[axis] = size;
    entries_in(shape); // refuses one that is too large
    return shape;
}

/// These places along one axis; -1 gives zeros.
inline traced taken(const traced& x, Index axis, const index_list& places) {
    tensor_shape shape = with_size(x.shape, axis, std::ssize(places));
    const Index inner = stride_of(shape, axis);
    std::vector<unit_index> entries;
    const Index count = entries_in(shape);
    entries.reserve(count);
    for (Index outer = 0; std::ssize(entries) < count; ++outer) {
        for (const Index place : places) {
            for (Index i = 0; i < inner; ++i) {
                entries.push_back(static_cast<unit_index>(
                    place < 0 ? -1 : (outer * x.shape[axis] + place) * inner + i));
            }
        }
    }
    return pick(x, std::move(shape), std::move(entries));
}

/// Shaped to broadcast along that axis of x.
inline traced along_axis(const traced& values, const traced& x, Index axis) {
    return reshaped(values, with_size(tensor_shape(x.shape.size(), 1), axis, values.size()));
}

inline void require_few_links(Index count) {
    require(count <= most_connections, "it has more than the limit of ", most_connections,
            " terms");
}

/// Repeats the links of one axis, which gets this size, over all the other axes.
inline std::vector<link> spread_links(const traced& x, Index axis, Index size,
                                      const std::vector<link>& line) {
    const Index inner = stride_of(x.shape, axis);
    const Index outers = entries_between(x.shape, 0, axis);
    require_few_links(outers * inner * std::ssize(line));
    std::vector<link> links;
    links.reserve(outers * inner * std::ssize(line));
    for (Index outer = 0; outer < outers && inner > 0; ++outer) {
        for (const auto& [to, from, weight] : line) {
            for (Index i = 0; i < inner; ++i) {
                links.push_back(
                    {static_cast<unit_index>((outer * size + to) * inner + i),
                     static_cast<unit_index>((outer * x.shape[axis] + from) * inner + i), weight});
            }
        }
    }
    return links;
}

} // namespace jeffreys::detail::onnx
