#pragma once

#include <jeffreys/core/error.hpp>

#include <array>
#include <string>
#include <string_view>

namespace jeffreys {

/// An elementwise function, defined as in PyTorch: ELU has alpha = 1 and GELU is the exact one.
struct activation {
    enum class kind { linear, sigmoid, tanh, relu, leaky_relu, elu, softplus, gelu, silu };

    kind type = kind::linear;
    double slope = 0.01; ///< Of a leaky ReLU below zero. The other kinds ignore it.

    friend bool operator==(const activation& a, const activation& b) {
        return a.type == b.type && (a.type != kind::leaky_relu || a.slope == b.slope);
    }
};

namespace detail {

inline constexpr std::array<std::string_view, 9> activation_names{
    "linear", "sigmoid", "tanh", "relu", "leaky_relu", "elu", "softplus", "gelu", "silu"};

/// Functions that only graphs and noise models use. No dense network's file can name them.
inline constexpr std::array<std::string_view, 15> rare_names{
    "coin angle", "exp",      "log",          "power",         "erf",
    "sin",        "softsign", "mish",         "tanh gelu",     "unit clip",
    "scaled elu", "step",     "sigmoid root", "softplus root", "exp root"};

constexpr activation::kind rare_kind(int number) {
    return static_cast<activation::kind>(activation_names.size() + number);
}

/// 2 asin(sqrt(sigmoid(z))), the coordinate in which a coin flip has noise of unit size.
inline constexpr auto coin_angle = rare_kind(0);
inline constexpr auto exp_unit = rare_kind(1);
inline constexpr auto log_unit = rare_kind(2);
inline constexpr auto power_unit = rare_kind(3); ///< z^slope
inline constexpr auto erf_unit = rare_kind(4);
inline constexpr auto sine_unit = rare_kind(5);
inline constexpr auto softsign_unit = rare_kind(6);
inline constexpr auto mish_unit = rare_kind(7);
inline constexpr auto tanh_gelu_unit = rare_kind(8);
inline constexpr auto clip_unit = rare_kind(9);        ///< To [0, 1].
inline constexpr auto scaled_elu_unit = rare_kind(10); ///< With alpha = slope.
inline constexpr auto step_unit = rare_kind(11);       ///< 1 where z > 0, and 0 elsewhere.

/// 2 sqrt(m(z)), the coordinate in which a Poisson count of mean m has noise of unit size.
inline constexpr auto sigmoid_root = rare_kind(12);
inline constexpr auto softplus_root = rare_kind(13);
inline constexpr auto exp_root = rare_kind(14);

/// Whether the second derivative is anywhere other than zero.
inline bool has_bend(const activation& function) {
    using enum activation::kind;
    const activation::kind type = function.type;
    return type != linear && type != relu && type != leaky_relu && type != clip_unit &&
           type != step_unit;
}

/// Whether the slope is zero over a whole range.
inline bool can_die(const activation& function) {
    return function.type == activation::kind::relu || function.type == clip_unit ||
           (function.type == activation::kind::leaky_relu && function.slope == 0);
}

} // namespace detail

/// Reads a name such as "tanh" or "leaky_relu:0.2", in any letter case.
activation parse_activation(std::string_view text);

/// The text that `parse_activation` reads back exactly.
std::string to_string(const activation& function);

/// Whether the first derivative is continuous. Where it is not, the log volume jumps.
inline bool is_smooth(const activation& function) {
    if (function.type == activation::kind::leaky_relu || function.type == detail::scaled_elu_unit) {
        return function.slope == 1;
    }
    return function.type == activation::kind::linear || detail::has_bend(function);
}

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/kernel/detail/activation.ipp>
#endif
