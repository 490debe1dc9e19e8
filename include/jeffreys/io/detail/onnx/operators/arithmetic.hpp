#pragma once

// Functions of several tensors, entry by entry.

#include <jeffreys/io/detail/onnx/call.hpp>

namespace jeffreys::detail::onnx {

template <traced (algebra::*Join)(const traced&, const traced&) const>
traced in_turn(call& c) {
    traced result = c[0];
    for (Index k = 1; k < c.count(); ++k) {
        result = (c.*Join)(result, c[k]);
    }
    return result;
}

inline traced quotient(call& c) {
    return is_real(c.type) ? c.divide(c[0], c[1])
                           : combined(c.constant(0), c.constant(1),
                                      [](double p, double q) { return std::trunc(p / q); });
}

inline traced modulus(call& c) {
    if (c.integer("fmod", 0) != 0) {
        return combined(c.constant(0), c.constant(1),
                        [](double p, double q) { return std::fmod(p, q); });
    }
    return combined(c.constant(0), c.constant(1),
                    [](double p, double q) { return p - q * std::floor(p / q); });
}

inline traced raised(call& c) {
    if (c[0].is_constant() && c[1].is_constant()) {
        const traced exact =
            combined(c[0], c[1], [](double p, double q) { return std::pow(p, q); });
        return is_real(c.type) ? exact : mapped(exact, [](double p) { return std::trunc(p); });
    }
    if (const auto exponent = uniform_value(c[1])) {
        return broadcast(c.power(c[0], *exponent), common_shape(c[0].shape, c[1].shape));
    }
    require(c[0].is_constant(),
            "its base depends on the code, so its exponent must be one constant");
    return c.apply(c.multiply(c.apply(c[0], log_unit), c[1]), exp_unit);
}

inline traced exceeds(call& c, Index a, Index b) {
    c.type = bool_type;
    return c.greater(c[a], c[b]);
}

inline traced equal(call& c) { return c.negation(c.add(exceeds(c, 0, 1), exceeds(c, 1, 0))); }

inline traced either(call& c) { return c.negation(c.multiply(c.negation(c[0]), c.negation(c[1]))); }

inline traced where(call& c) {
    const traced chosen = c.masked(c[1], c[0]);
    c.type = c.inputs[1].type;
    return c.add(chosen, c.masked(c[2], c.negation(c[0])));
}

inline operator_table arithmetic_operators() {
    return {
        {"Add", in_turn<&algebra::add>},
        {"And", in_turn<&algebra::multiply>},
        {"Div", quotient},
        {"Equal", equal},
        {"Greater", [](call& c) { return exceeds(c, 0, 1); }},
        {"GreaterOrEqual", [](call& c) { return c.negation(exceeds(c, 1, 0)); }},
        {"Less", [](call& c) { return exceeds(c, 1, 0); }},
        {"LessOrEqual", [](call& c) { return c.negation(exceeds(c, 0, 1)); }},
        {"Max", in_turn<&algebra::larger>},
        {"Mean",
         [](call& c) {
             return c.scaled(in_turn<&algebra::add>(c), 1 / static_cast<double>(c.count()));
         }},
        {"Min", in_turn<&algebra::smaller>},
        {"Mod", modulus},
        {"Mul", in_turn<&algebra::multiply>},
        {"Not", [](call& c) { return c.negation(c[0]); }},
        {"Or", either},
        {"Pow", raised},
        {"Sub", in_turn<&algebra::subtract>},
        {"Sum", in_turn<&algebra::add>},
        {"Where", where},
        {"Xor", [](call& c) { return c.negation(equal(c)); }},
    };
}

} // namespace jeffreys::detail::onnx
