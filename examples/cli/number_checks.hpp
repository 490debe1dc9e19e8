#pragma once

#include <CLI/CLI.hpp>

#include <charconv>
#include <cstdint>
#include <string>

namespace cli {

/// CLI11 lets a seed that is negative or too large wrap or saturate.
inline CLI::Validator seed_check() {
    return {[](const std::string& word) {
                std::uint64_t seed = 0;
                const auto read = std::from_chars(word.data(), word.data() + word.size(), seed);
                return read.ec == std::errc() ? "" : word + " is not a whole number below 2^64";
            },
            ""};
}

/// CLI11's own ranges let NaN through.
inline CLI::Validator positive_check(bool or_zero = false) {
    return {[or_zero](const std::string& word) {
                double value = 0;
                const bool good = CLI::detail::lexical_cast(word, value) &&
                                  (value > 0 || (or_zero && value == 0));
                return good ? "" : word + " is not a positive number";
            },
            ""};
}

} // namespace cli
