#pragma once

// Changes of type, and rounding.

#include <jeffreys/io/detail/onnx/call.hpp>

namespace jeffreys::detail::onnx {

/// Sizes are often floor(size * scale), which the file means in single precision.
inline traced as_stored(const call& c) {
    const traced& x = c.constant(0);
    return c.inputs[0].type != float_type ? x : mapped(x, [](double p) -> double {
        return std::abs(p) < 0x1p24 ? static_cast<float>(p) : p;
    });
}

/// Real numbers keep their precision: the decoder is the function that its weights define.
inline traced cast_to(call& c, Index type) {
    require(is_real(type) || (type >= 2 && type <= 13 && type != 8), "it converts to ",
            type_name(type), ", which is not supported");
    const Index from = std::exchange(c.type, type);
    if (type == bool_type && from != bool_type) {
        return c.greater(c.absolute(c[0]), scalar(0));
    }
    return is_real(type) || !is_real(from)
               ? c[0]
               : mapped(as_stored(c), [](double p) { return std::trunc(p); });
}

inline traced cast_like(call& c) {
    require(c.has(1), "it lacks its input 2");
    return cast_to(c, c.inputs[1].type);
}

inline traced dequantize(call& c) {
    require(c.integer("block_size", 0) == 0, "its block_size is not supported");
    const auto spread = [&](Index input) {
        return c[input].size() == 1 ? reshaped(c[input], {})
                                    : along_axis(c[input], c[0], c.axis(1));
    };
    c.type = float_type;
    return c.multiply(c.subtract(c.constant(0), c.has(2) ? spread(2) : scalar(0)), spread(1));
}

inline traced identity(call& c) {
    traced same = c[0];
    c.sequence = c.inputs[0].sequence;
    return same;
}

inline traced dropout(call& c) {
    require(c.shapes_only || c.integer("training_mode", 0, 2) == 0 ||
                c.number("ratio", 0.5, 1) == 0,
            "it is in training mode, and so random; export the model after model.eval(), or with "
            "training=False");
    c.further = {filled(c[0].shape, 1)};
    return c[0];
}

/// Exporters guard attention against NaN. A point that gives one has no volume in any case.
inline traced is_nan(call& c) {
    c.type = bool_type;
    return c[0].is_constant() ? mapped(c[0], [](double p) { return std::isnan(p) ? 1.0 : 0.0; })
                              : filled(c[0].shape, 0);
}

inline operator_table conversion_operators() {
    return {
        {"Cast", [](call& c) { return cast_to(c, c.integer("to", 0)); }},
        {"CastLike", cast_like},
        {"Ceil",
         [](call& c) { return mapped(as_stored(c), [](double p) { return std::ceil(p); }); }},
        {"DequantizeLinear", dequantize},
        {"Dropout", dropout},
        {"Floor",
         [](call& c) { return mapped(as_stored(c), [](double p) { return std::floor(p); }); }},
        {"Identity", identity},
        {"IsNaN", is_nan},
        {"Round",
         [](call& c) {
             return mapped(as_stored(c), [](double p) { return p - std::remainder(p, 1); });
         }},
    };
}

} // namespace jeffreys::detail::onnx
