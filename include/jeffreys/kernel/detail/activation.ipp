#pragma once

#include <jeffreys/core/detail/config.hpp>
#include <jeffreys/core/detail/parse_number.hpp>
#include <jeffreys/kernel/activation.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <locale>

namespace jeffreys {

JEFFREYS_INLINE activation parse_activation(std::string_view text) {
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
        function.slope = detail::parse_number<double>(name.substr(colon + 1)).value_or(NAN);
        detail::require(!std::isnan(function.slope), "the slope in '", text,
                        "' is not a finite number; write leaky_relu:0.2, say");
    }
    return function;
}

JEFFREYS_INLINE std::string to_string(const activation& function) {
    if (function.type >= detail::coin_angle) {
        return std::string(detail::rare_names.at(static_cast<std::size_t>(function.type) -
                                                 detail::activation_names.size()));
    }
    std::string name(detail::activation_names.at(static_cast<std::size_t>(function.type)));
    if (function.type != activation::kind::leaky_relu) {
        return name;
    }
    std::string slope;
    for (int digits = 15; digits <= 17 && detail::parse_number<double>(slope) != function.slope;
         ++digits) {
        slope = detail::text(std::setprecision(digits), function.slope);
    }
    return name + ':' + slope;
}

} // namespace jeffreys
