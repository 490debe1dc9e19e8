#pragma once

// Operators that keep every entry.

#include <jeffreys/io/detail/onnx/call.hpp>

namespace jeffreys::detail::onnx {

inline traced reshape(call& c) {
    tensor_shape shape = c.integers("shape", 1);
    const bool zero_copies = c.integer("allowzero", 0) == 0;
    for (Index axis = 0; axis < std::ssize(shape); ++axis) {
        if (shape[axis] == 0 && zero_copies) {
            shape[axis] = c[0].shape[place_among(axis, rank_of(c[0]))];
        }
    }
    if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
        *open = 1;
        *open = c[0].size() / std::max<Index>(entries_in(shape), 1);
    }
    return reshaped(c[0], shape);
}

inline traced flatten_to_matrix(call& c) {
    const Index rank = rank_of(c[0]);
    const Index axis = c.integer("axis", 1) == rank ? rank : c.axis(1);
    return reshaped(
        c[0], {entries_between(c[0].shape, 0, axis), entries_between(c[0].shape, axis, rank)});
}

inline traced squeeze(call& c) {
    const bool named = !c.integers("axes", 1).empty();
    tensor_shape shape = c[0].shape;
    for (const Index axis : c.axes(1, rank_of(c[0]))) {
        shape[axis] = named || shape[axis] == 1 ? -1 : shape[axis];
    }
    std::erase(shape, -1);
    return reshaped(c[0], shape);
}

inline traced unsqueeze(call& c) {
    const Index added = std::ssize(c.integers("axes", 1));
    require(added >= 1 && added <= most_axes, "it must add 1 to ", most_axes, " axes");
    index_list axes = c.axes(1, rank_of(c[0]) + added);
    std::ranges::sort(axes);
    tensor_shape shape = c[0].shape;
    for (const Index axis : axes) {
        shape.insert(shape.begin() + axis, 1);
    }
    return reshaped(c[0], shape);
}

inline traced transpose(call& c) {
    index_list order = counting(0, rank_of(c[0]));
    std::ranges::reverse(order);
    return transposed(c[0], c.has("perm") ? c.integers("perm") : order);
}

inline traced tile(call& c) {
    const index_list repeats = c.integers("repeats", 1);
    require(repeats.size() == c[0].shape.size(), "it needs a count for each axis");
    tensor_shape single;
    tensor_shape copies;
    tensor_shape shape;
    for (std::size_t axis = 0; axis < repeats.size(); ++axis) {
        const Index size = c[0].shape[axis];
        single.insert(single.end(), {1, size});
        copies.insert(copies.end(), {repeats[axis], size});
        shape.push_back(repeats[axis] * size);
    }
    return reshaped(broadcast(reshaped(c[0], single), copies), shape);
}

inline Index block_side(const call& c) {
    const Index side = c.integer("blocksize", 0);
    require(side >= 1 && side <= 4096 && rank_of(c[0]) == 4,
            "it needs four axes and a blocksize of 1 to 4096");
    return side;
}

inline traced depth_to_space(call& c) {
    const Index side = block_side(c);
    const tensor_shape& s = c[0].shape;
    const Index channels = s[1] / (side * side);
    const traced blocks = c.word("mode", {"DCR", "CRD"}) == "DCR"
                              ? transposed(reshaped(c[0], {s[0], side, side, channels, s[2], s[3]}),
                                           {0, 3, 4, 1, 5, 2})
                              : transposed(reshaped(c[0], {s[0], channels, side, side, s[2], s[3]}),
                                           {0, 1, 4, 2, 5, 3});
    return reshaped(blocks, {s[0], channels, s[2] * side, s[3] * side});
}

inline traced space_to_depth(call& c) {
    const Index side = block_side(c);
    const tensor_shape& s = c[0].shape;
    const traced blocks = reshaped(c[0], {s[0], s[1], s[2] / side, side, s[3] / side, side});
    return reshaped(transposed(blocks, c.word("mode", {"DCR", "CRD"}) == "DCR"
                                           ? index_list{0, 3, 5, 1, 2, 4}
                                           : index_list{0, 1, 3, 5, 2, 4}),
                    {s[0], s[1] * side * side, s[2] / side, s[3] / side});
}

inline traced concat(call& c) {
    const Index axis = c.axis(0);
    std::vector<traced> parts;
    for (Index k = 0; k < c.count(); ++k) {
        if (rank_of(c[k]) != rank_of(c[0]) ||
            with_size(c[k].shape, axis, 0) != with_size(c[0].shape, axis, 0)) {
            refuse("the shapes ", shape_text(c[0].shape), " and ", shape_text(c[k].shape),
                   " cannot be joined on axis ", axis);
        }
        parts.push_back(c[k]);
    }
    return c.build.concatenate(std::move(parts), axis);
}

inline operator_table reshaping_operators() {
    return {
        {"Concat", concat},
        {"DepthToSpace", depth_to_space},
        {"Expand",
         [](call& c) { return broadcast(c[0], common_shape(c[0].shape, c.integers("shape", 1))); }},
        {"Flatten", flatten_to_matrix},
        {"Reshape", reshape},
        {"SpaceToDepth", space_to_depth},
        {"Squeeze", squeeze},
        {"Tile", tile},
        {"Transpose", transpose},
        {"Unsqueeze", unsqueeze},
    };
}

} // namespace jeffreys::detail::onnx
