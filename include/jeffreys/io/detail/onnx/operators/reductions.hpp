#pragma once

// Sums, means and extremes over axes, and the softmax.

#include <jeffreys/io/detail/onnx/call.hpp>

namespace jeffreys::detail::onnx {

inline tensor_shape with_ones(tensor_shape shape, const index_list& axes) {
    for (const Index axis : axes) {
        shape[axis] = 1;
    }
    return shape;
}

inline traced unless_kept(const call& c, const traced& y, const index_list& axes) {
    tensor_shape shape = y.shape;
    for (const Index axis : axes) {
        shape[axis] = c.integer("keepdims", 1) != 0 ? 1 : -1;
    }
    std::erase(shape, -1);
    return reshaped(y, shape);
}

/// The shape has ones on the axes that are reduced.
using reduction = traced (*)(const call&, const tensor_shape&);

inline traced reduce(const call& c, reduction rule) {
    const bool none = c.integer("noop_with_empty_axes", 0) != 0 && c.integers("axes", 1).empty();
    const index_list axes = none ? index_list() : c.axes(1, rank_of(c[0]));
    return unless_kept(c, rule(c, with_ones(c[0].shape, axes)), axes);
}

template <reduction Rule>
traced reduced(call& c) {
    return reduce(c, Rule);
}

inline traced total(const call& c, const tensor_shape& shape) { return c.sum_to(c[0], shape); }
inline traced mean(const call& c, const tensor_shape& shape) { return c.mean_to(c[0], shape); }
inline traced highest(const call& c, const tensor_shape& shape) {
    return c.largest_to(c[0], shape);
}

inline traced lowest(const call& c, const tensor_shape& shape) {
    return c.scaled(c.largest_to(c.scaled(c[0], -1), shape), -1);
}

inline traced sum_of_squares(const call& c, const tensor_shape& shape) {
    return c.sum_to(c.power(c[0], 2), shape);
}

inline traced l1_norm(const call& c, const tensor_shape& shape) {
    return c.sum_to(c.absolute(c[0]), shape);
}
inline traced l2_norm(const call& c, const tensor_shape& shape) {
    return c.power(sum_of_squares(c, shape), 0.5);
}
inline traced log_sum(const call& c, const tensor_shape& shape) {
    return c.apply(total(c, shape), log_unit);
}

inline traced product_of(const call& c, const tensor_shape& shape) {
    const vector values = values_of(c.constant(0));
    vector products = vector::Ones(entries_in(shape));
    for (const link& one : algebra::links_to(c[0], shape, 1)) {
        products[one.to] *= values[one.from];
    }
    return constant_tensor(shape, std::move(products));
}

/// Shifted by the largest entry, so that nothing overflows, and a saturated slope is no difference.
struct exponentials {
    exponentials(const call& c, const tensor_shape& shape)
        : shift(c.largest_to(c[0], shape, true)), shifted(c.subtract(c[0], shift)),
          terms(c.apply(shifted, exp_unit)), sum(c.sum_to(terms, shape)) {}

    traced shift;
    traced shifted;
    traced terms;
    traced sum;
};

inline traced log_sum_exp(const call& c, const tensor_shape& shape) {
    const exponentials parts(c, shape);
    return c.add(parts.shift, c.apply(parts.sum, log_unit));
}

/// Before opset 13 it spans all axes from the one named.
template <bool Log>
traced softmax(call& c) {
    const Index axis = c.axis(c.opset() < 13 ? 1 : -1);
    const exponentials parts(
        c, with_ones(c[0].shape, counting(axis, c.opset() < 13 ? rank_of(c[0]) : axis + 1)));
    return Log ? c.subtract(parts.shifted, c.apply(parts.sum, log_unit))
               : c.divide(parts.terms, parts.sum);
}

template <reduction Rule>
traced over_image(call& c) {
    return Rule(c, with_ones(c[0].shape, counting(2, rank_of(c[0]))));
}

template <reduction Extreme>
traced place_of(call& c) {
    const Index axis = c.axis(0);
    const vector values = values_of(c.constant(0));
    const tensor_shape shape = with_ones(c[0].shape, {axis});
    const vector extremes = values_of(Extreme(c, shape));
    const bool last = c.integer("select_last_index", 0) != 0;
    const Index inner = stride_of(shape, axis);
    vector places = vector::Constant(extremes.size(), -1);
    for (const link& one : algebra::links_to(c[0], shape, 1)) {
        if (values[one.from] == extremes[one.to] && (last || places[one.to] < 0)) {
            const Index place = one.from / inner % c[0].shape[axis];
            places[one.to] = static_cast<double>(place);
        }
    }
    c.type = int64_type;
    return unless_kept(c, constant_tensor(shape, std::move(places)), {axis});
}

inline traced running_sum(call& c) {
    const Index axis = place_among(c.integer("axis", 0, 1), rank_of(c[0]));
    const auto size = static_cast<unit_index>(c[0].shape[axis]);
    const int side = c.integer("reverse", 0) != 0 ? -1 : 1;
    const Index gap = c.integer("exclusive", 0);
    require_few_links(Index{size} * size);
    std::vector<link> line;
    for (unit_index to = 0; to < size; ++to) {
        for (unit_index from = 0; from < size; ++from) {
            if (const int distance = side * (to - from); distance >= gap) {
                line.push_back({to, from});
            }
        }
    }
    return c.build.mix(c[0], c[0].shape, spread_links(c[0], axis, size, line));
}

inline operator_table reduction_operators() {
    return {
        {"ArgMax", place_of<highest>},
        {"ArgMin", place_of<lowest>},
        {"CumSum", running_sum},
        {"GlobalAveragePool", over_image<mean>},
        {"GlobalMaxPool", over_image<highest>},
        {"LogSoftmax", softmax<true>},
        {"ReduceL1", reduced<l1_norm>},
        {"ReduceL2", reduced<l2_norm>},
        {"ReduceLogSum", reduced<log_sum>},
        {"ReduceLogSumExp", reduced<log_sum_exp>},
        {"ReduceMax", reduced<highest>},
        {"ReduceMean", reduced<mean>},
        {"ReduceMin", reduced<lowest>},
        {"ReduceProd", reduced<product_of>},
        {"ReduceSum", reduced<total>},
        {"ReduceSumSquare", reduced<sum_of_squares>},
        {"Softmax", softmax<false>},
    };
}

} // namespace jeffreys::detail::onnx
