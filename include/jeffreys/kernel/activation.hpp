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

/// 2 asin(sqrt(sigmoid(z))), the coordinate in which a coin flip has noise of unit size. It has no
/// name, so no file or user's network holds it.
inline constexpr auto coin_angle = static_cast<activation::kind>(activation_names.size());

} // namespace detail

/// Reads a name such as "tanh" or "leaky_relu:0.2", in any letter case.
activation parse_activation(std::string_view text);

/// The text that `parse_activation` reads back exactly.
std::string to_string(const activation& function);

/// Whether the first derivative is continuous. Where it is not, the log volume jumps.
inline bool is_smooth(const activation& function) {
    return function.type != activation::kind::relu &&
           (function.type != activation::kind::leaky_relu || function.slope == 1);
}

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/kernel/detail/activation.ipp>
#endif
