#pragma once

#include <concepts>
#include <locale>
#include <ostream>
#include <sstream>
#include <stdexcept>
#include <string>

namespace jeffreys {

/// The base of everything that the library throws.
class error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// An argument or a file that cannot be used. The message names the cause and the mend.
class input_error : public error {
public:
    using error::error;
};

namespace detail {

template <class Part>
concept printable = requires(std::ostream& out, const Part& part) { out << part; };

template <printable... Parts>
std::string text(const Parts&... parts) {
    std::ostringstream out;
    out.imbue(std::locale::classic());
    (out << ... << parts);
    return out.str();
}

template <printable... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
    throw input_error(text(parts...));
}

/// Throws an input_error made of `parts` unless `condition` holds.
template <printable... Parts>
void require(bool condition, const Parts&... parts) {
    if (!condition) [[unlikely]] {
        refuse(parts...);
    }
}

} // namespace detail
} // namespace jeffreys
