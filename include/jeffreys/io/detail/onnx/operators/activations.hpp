#pragma once

// Functions of one tensor, entry by entry.

#include <jeffreys/io/detail/onnx/call.hpp>

#include <numbers>

namespace jeffreys::detail::onnx {

template <activation::kind Type>
traced plain_activation(call& c) {
    return c.apply(c[0], Type);
}

inline traced elu(const call& c, const traced& x, double alpha) {
    return c.apply(x, alpha == 1 ? activation::kind::elu : scaled_elu_unit, alpha);
}

inline traced selu(call& c) {
    return c.scaled(elu(c, c[0], c.number("alpha", 1.67326319217681884765625)),
                    c.number("gamma", 1.05070102214813232421875));
}

inline traced celu(call& c) {
    const double alpha = c.number("alpha", 1);
    require(alpha > 0, "its alpha is not positive");
    return c.scaled(elu(c, c.scaled(c[0], 1 / alpha), 1), alpha);
}

/// slope * x + (1 - slope) * relu(x)
inline traced prelu(call& c) {
    if (const auto slope = uniform_value(c[1])) {
        return c.apply(c[0], activation::kind::leaky_relu, *slope);
    }
    return c.add(c.multiply(c[0], c[1]),
                 c.multiply(c.apply(c[0], activation::kind::relu), c.negation(c[1])));
}

inline traced clip(call& c) {
    const traced low = c.has(1) ? c[1] : scalar(c.number("min", -infinity));
    const traced high = c.has(2) ? c[2] : scalar(c.number("max", infinity));
    if (!c[0].is_constant() && algebra::is_modest(low) && algebra::is_modest(high)) {
        const double start = values_of(low)[0];
        if (const double width = values_of(high)[0] - start; width > 0) {
            return c.scaled(c.apply(c.scaled(c[0], 1 / width, -start / width), clip_unit), width,
                            start);
        }
    }
    return c.smaller(c.larger(c[0], low), high);
}

inline traced hard_sigmoid(call& c) {
    return c.apply(c.scaled(c[0], c.number("alpha", 0.2), c.number("beta", 0.5)), clip_unit);
}

inline traced hard_swish(call& c) {
    return c.multiply(c[0], c.apply(c.scaled(c[0], 1.0 / 6, 0.5), clip_unit));
}

inline traced swish(call& c) {
    return c.multiply(c[0],
                      c.apply(c.scaled(c[0], c.number("alpha", 1)), activation::kind::sigmoid));
}

inline traced gelu(call& c) {
    const bool exact = c.word("approximate", {"none", "tanh"}) == "none";
    return c.apply(c[0], exact ? activation::kind::gelu : tanh_gelu_unit);
}

inline traced thresholded_relu(call& c) {
    return c.multiply(c[0], c.greater(c[0], scalar(c.number("alpha", 1))));
}

inline traced shrink(call& c) {
    const double bias = c.number("bias", 0);
    const double edge = c.number("lambd", 0.5);
    return c.add(c.multiply(c.scaled(c[0], 1, -bias), c.greater(c[0], scalar(edge))),
                 c.multiply(c.scaled(c[0], 1, bias), c.greater(scalar(-edge), c[0])));
}

inline traced sign(call& c) {
    return c.subtract(c.greater(c[0], scalar(0)), c.greater(scalar(0), c[0]));
}

inline traced cosine(call& c) {
    return c.apply(c.scaled(c[0], 1, std::numbers::pi / 2), sine_unit);
}

/// (exp(x) + side * exp(-x)) / 2
inline traced hyperbolic(const call& c, double side) {
    return c.add(c.scaled(c.apply(c[0], exp_unit), 0.5),
                 c.scaled(c.apply(c.scaled(c[0], -1), exp_unit), side / 2));
}

inline operator_table activation_operators() {
    using kind = activation::kind;
    return {
        {"Abs", [](call& c) { return c.absolute(c[0]); }},
        {"Celu", celu},
        {"Clip", clip},
        {"Cos", cosine},
        {"Cosh", [](call& c) { return hyperbolic(c, 1); }},
        {"Elu", [](call& c) { return elu(c, c[0], c.number("alpha", 1)); }},
        {"Erf", plain_activation<erf_unit>},
        {"Exp", plain_activation<exp_unit>},
        {"Gelu", gelu},
        {"HardSigmoid", hard_sigmoid},
        {"HardSwish", hard_swish},
        {"LeakyRelu",
         [](call& c) { return c.apply(c[0], kind::leaky_relu, c.number("alpha", 0.01)); }},
        {"Log", plain_activation<log_unit>},
        {"Mish", plain_activation<mish_unit>},
        {"Neg", [](call& c) { return c.scaled(c[0], -1); }},
        {"PRelu", prelu},
        {"Reciprocal", [](call& c) { return c.power(c[0], -1); }},
        {"Relu", plain_activation<kind::relu>},
        {"Selu", selu},
        {"Shrink", shrink},
        {"Sigmoid", plain_activation<kind::sigmoid>},
        {"Sign", sign},
        {"Sin", plain_activation<sine_unit>},
        {"Sinh", [](call& c) { return hyperbolic(c, -1); }},
        {"Softplus", plain_activation<kind::softplus>},
        {"Softsign", plain_activation<softsign_unit>},
        {"Sqrt", [](call& c) { return c.power(c[0], 0.5); }},
        {"Swish", swish},
        {"Tan", [](call& c) { return c.divide(c.apply(c[0], sine_unit), cosine(c)); }},
        {"Tanh", plain_activation<kind::tanh>},
        {"ThresholdedRelu", thresholded_relu},
    };
}

} // namespace jeffreys::detail::onnx
