#pragma once

// Operators that make constants.

#include <jeffreys/io/detail/onnx/call.hpp>

namespace jeffreys::detail::onnx {

inline traced value_attribute(call& c) {
    const auto& tensor = c.site.attributes.at("value").tensor;
    require(tensor != nullptr, "its value is no tensor");
    c.type = tensor->type;
    return stored_values(c.file, *tensor);
}

inline traced literal(call& c) {
    if (c.has("value")) {
        return value_attribute(c);
    }
    for (const char* name : {"value_float", "value_floats", "value_int", "value_ints"}) {
        if (c.has(name)) {
            const std::string_view form = name;
            c.type = form.starts_with("value_int") ? int64_type : float_type;
            const std::vector<double> numbers = c.numbers(name);
            const Index size = std::ssize(numbers);
            return form.ends_with('s')
                       ? constant_tensor({size}, Eigen::Map<const vector>(numbers.data(), size))
                       : scalar(c.number(name, 0));
        }
    }
    refuse("it holds no dense numbers");
}

inline traced constant_of_shape(call& c) {
    c.type = float_type;
    return broadcast(c.has("value") ? reshaped(value_attribute(c), {}) : scalar(0),
                     c.integers("shape", 0));
}

inline traced shape_of(call& c) {
    const Index rank = rank_of(c[0]);
    const auto place = [&](const char* name, Index usual) {
        const Index given = c.integer(name, usual);
        return std::clamp<Index>(given < 0 ? given + rank : given, 0, rank);
    };
    const Index start = place("start", 0);
    c.type = int64_type;
    return listed(
        {c[0].shape.begin() + start, c[0].shape.begin() + std::max(start, place("end", rank))});
}

inline traced size_of(call& c) {
    c.type = int64_type;
    return scalar(static_cast<double>(entries_in(c[0].shape)));
}

inline traced range(call& c) {
    const double start = c.number("start", 0, 0);
    const double delta = c.number("delta", 1, 2);
    const double steps = std::ceil((c.number("limit", 0, 1) - start) / delta);
    return c.scaled(listed(counting(0, entries_in({whole_number(std::max(steps, 0.0))}))), delta,
                    start);
}

inline traced one_hot(call& c) {
    const index_list places = c.integers("indices", 0);
    const Index depth = c.integer("depth", 0, 1);
    const vector levels = values_of(c.constant(2));
    require(levels.size() == 2, "it needs two values");
    tensor_shape shape = c[0].shape;
    const Index axis = place_among(c.integer("axis", -1), std::ssize(shape) + 1);
    shape.insert(shape.begin() + axis, depth);
    vector values = vector::Constant(entries_in(shape), levels[0]);
    const Index inner = stride_of(shape, axis);
    for (Index i = 0; i < std::ssize(places); ++i) {
        // ONNX would give no class at all for a label out of range.
        values[(i / inner * depth + place_among(places[i], depth, "entry")) * inner + i % inner] =
            levels[1];
    }
    c.type = c.inputs[2].type;
    return constant_tensor(shape, std::move(values));
}

inline traced eye_like(call& c) {
    const tensor_shape& shape = c[0].shape;
    require(shape.size() == 2, "its input is no matrix");
    c.type = c.integer("dtype", c.type);
    const Index offset = c.integer("k", 0);
    vector values(entries_in(shape));
    for (Index i = 0; i < values.size(); ++i) {
        values[i] = i % shape[1] - i / shape[1] == offset ? 1 : 0;
    }
    return constant_tensor(shape, std::move(values));
}

inline operator_table generator_operators() {
    return {
        {"Constant", literal}, {"ConstantOfShape", constant_of_shape},
        {"EyeLike", eye_like}, {"OneHot", one_hot},
        {"Range", range},      {"Shape", shape_of},
        {"Size", size_of},
    };
}

} // namespace jeffreys::detail::onnx
