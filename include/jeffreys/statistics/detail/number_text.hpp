#pragma once

#include <jeffreys/core/error.hpp>

#include <iomanip>
#include <ios>
#include <string>

namespace jeffreys::detail {

/// A message whose numbers have four digits.
template <printable... Parts>
std::string sentence(const Parts&... parts) {
    return text(std::setprecision(4), parts...);
}

/// A value that rounds to 0 has no sign.
inline std::string with_decimals(double value, int decimals) {
    const std::string digits =
        text(std::setiosflags(std::ios::fixed), std::setprecision(decimals), value);
    return digits.find_first_not_of("-0.") == std::string::npos && digits.starts_with('-')
               ? digits.substr(1)
               : digits;
}

} // namespace jeffreys::detail
