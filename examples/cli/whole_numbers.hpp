#pragma once

// CLI11 reads 010 as octal, refuses 1e6, and lets a number that is too large saturate.

#include <CLI/CLI.hpp>

#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>

namespace cli {

/// Rewrites a whole number in plain digits. Returns a complaint, or nothing.
template <std::integral Number>
std::string to_plain_digits(std::string& word) {
    const char* const end = word.data() + word.size();
    const bool hexadecimal = word.starts_with("0x") || word.starts_with("0X");
    const char* const first = word.data() + (hexadecimal ? 2 : word.starts_with('+') ? 1 : 0);
    Number number = 0;
    if (const auto read = std::from_chars(first, end, number, hexadecimal ? 16 : 10);
        read.ec == std::errc() && read.ptr == end) {
        word = std::to_string(number);
        return {};
    }
    char* rest = nullptr;
    const double value = std::strtod(word.c_str(), &rest);
    if (word.empty() || rest != end || value != std::floor(value) || std::abs(value) > 0x1p53 ||
        (value < 0 && std::is_unsigned_v<Number>)) {
        return word + " is not a whole number " +
               (std::is_unsigned_v<Number> ? "below 2^64" : "within range");
    }
    word = std::to_string(std::llround(value));
    return {};
}

/// Applies that to every option of a whole number, in every command.
inline void read_whole_numbers(CLI::App& command) {
    for (CLI::Option* option : command.get_options()) {
        const std::string type = option->get_type_name();
        if (type.starts_with("UINT")) {
            option->transform(CLI::Validator(to_plain_digits<std::uint64_t>, ""));
        } else if (type.starts_with("INT") && option->get_items_expected_max() > 0) {
            option->transform(CLI::Validator(to_plain_digits<std::int64_t>, ""));
        } else if (type == "N|inf") { // the library judges a word that is no number
            option->transform([](std::string word) {
                to_plain_digits<std::int64_t>(word);
                return word;
            });
        }
    }
    for (CLI::App* inner : command.get_subcommands({})) {
        read_whole_numbers(*inner);
    }
}

} // namespace cli
