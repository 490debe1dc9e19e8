#pragma once

#include <jeffreys/core/error.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <locale>
#include <sstream>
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

/// False unless all of `digits` is one finite number.
inline bool parse_slope(const std::string& digits, double& slope) {
    std::istringstream in(digits);
    in.imbue(std::locale::classic());
    return in >> slope && in.eof() && std::isfinite(slope);
}

} // namespace detail

/// Reads a name such as "tanh" or "leaky_relu:0.2", in any letter case.
inline activation parse_activation(std::string_view text) {
    std::string name(text);
    name.erase(name.find_last_not_of(" \t") + 1).erase(0, name.find_first_not_of(" \t"));
    for (char& letter : name) {
        letter = std::tolower(letter, std::locale::classic());
    }
    const std::size_t colon = name.find(':');
    const std::string head = name.substr(0, colon);
    const auto& names = detail::activation_names;
    const auto index =
        std::ranges::find(names, head == "leakyrelu" ? "leaky_relu" : head) - names.begin();
    detail::require(index < std::ssize(names), "unknown activation '", text,
                    "'; use linear, sigmoid, tanh, relu, leaky_relu:SLOPE, elu, softplus, gelu or "
                    "silu");
    activation function{static_cast<activation::kind>(index)};
    if (colon != std::string::npos) {
        detail::require(function.type == activation::kind::leaky_relu, "the activation '", text,
                        "' takes no parameter; write ", head);
        detail::require(detail::parse_slope(name.substr(colon + 1), function.slope),
                        "the slope in '", text,
                        "' is not a finite number; write leaky_relu:0.2, say");
    }
    return function;
}

/// The text that `parse_activation` reads back exactly.
inline std::string to_string(const activation& function) {
    std::string name(detail::activation_names.at(static_cast<std::size_t>(function.type)));
    if (function.type != activation::kind::leaky_relu) {
        return name;
    }
    std::ostringstream out;
    out.imbue(std::locale::classic());
    for (int digits = 15; digits <= std::numeric_limits<double>::max_digits10; ++digits) {
        out.str("");
        out.precision(digits);
        out << function.slope;
        if (double slope = 0; detail::parse_slope(out.str(), slope) && slope == function.slope) {
            break;
        }
    }
    return name + ':' + out.str();
}

/// Whether the first derivative is continuous. Where it is not, the log volume jumps.
inline bool is_smooth(const activation& function) {
    return function.type != activation::kind::relu &&
           (function.type != activation::kind::leaky_relu || function.slope == 1);
}

} // namespace jeffreys
