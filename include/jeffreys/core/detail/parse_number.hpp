#pragma once

#include <charconv>
#include <cmath>
#include <concepts>
#include <locale>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

namespace jeffreys::detail {

/// The finite number that all of `digits` spell, in any locale.
template <class Number>
    requires std::integral<Number> || std::floating_point<Number>
std::optional<Number> parse_number(std::string_view digits) {
    Number value = 0;
    if constexpr (std::integral<Number>) {
        const auto [end, failure] =
            std::from_chars(digits.data(), digits.data() + digits.size(), value);
        const bool whole = failure == std::errc{} && end == digits.data() + digits.size();
        return whole ? std::optional(value) : std::nullopt;
    } else { // not every standard library has from_chars for these
        thread_local std::istringstream in = [] {
            std::istringstream classic;
            classic.imbue(std::locale::classic());
            return classic;
        }();
        in.clear();
        in.str(std::string(digits));
        return in >> value && in.eof() && std::isfinite(value) ? std::optional(value)
                                                               : std::nullopt;
    }
}

} // namespace jeffreys::detail
