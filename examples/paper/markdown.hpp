#pragma once

#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <iomanip>
#include <ostream>
#include <sstream>
#include <string>

namespace paper {

inline std::string fixed(double value, int decimals) {
    std::ostringstream out;
    out << std::fixed << std::setprecision(decimals) << value;
    return out.str();
}

/// "1.137 ± 0.004", down to the error's first digit.
inline std::string with_error(const jeffreys::estimate& found) {
    const bool known = found.error > 0 && std::isfinite(found.error);
    if (!known) {
        return fixed(found.value, found.error == 0 ? 0 : 2);
    }
    const int decimals = std::clamp(-static_cast<int>(std::floor(std::log10(found.error))), 0, 6);
    return fixed(found.value, decimals) + " ± " + fixed(found.error, decimals);
}

inline void put_row(std::ostream& out, std::initializer_list<std::string> cells) {
    for (const std::string& cell : cells) {
        out << "| " << cell << ' ';
    }
    out << "|\n";
}

inline void start_table(std::ostream& out, const char* title,
                        std::initializer_list<std::string> columns) {
    out << (out.tellp() > 0 ? "\n### " : "### ") << title << "\n\n";
    put_row(out, columns);
    for (auto count = columns.size(); count > 0; --count) {
        out << "| --- ";
    }
    out << "|\n";
}

} // namespace paper
