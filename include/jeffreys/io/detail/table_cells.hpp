#pragma once

// Text into rows of cells, as in RFC 4180 but with any delimiter and any line ending.

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/parse_number.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jeffreys::detail {

struct text_row {
    Index line = 0; ///< Where it starts, from 1.
    std::vector<std::string_view>
        cells;             ///< Without their quotes, and with no empty ones at the end.
    std::string_view text; ///< As written, without the line ending.
    bool quoted = false;   ///< Whether the first cell is.
};

inline std::string_view cell_of(const text_row& row, std::size_t column) {
    return column < row.cells.size() ? row.cells[column] : std::string_view();
}

inline std::string_view trimmed(std::string_view cell) {
    constexpr std::array<std::string_view, 3> blanks{" ", "\t", "\xc2\xa0"};
    for (std::size_t before = 0; before != cell.size();) {
        before = cell.size();
        for (const std::string_view blank : blanks) {
            cell.remove_prefix(cell.starts_with(blank) ? blank.size() : 0);
            cell.remove_suffix(cell.ends_with(blank) ? blank.size() : 0);
        }
    }
    return cell;
}

/// Gives the rows that are not empty. A space as the delimiter stands for any run of blanks.
class row_reader {
public:
    row_reader(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

    bool next(text_row& row) {
        row.cells.clear();
        while (row.cells.empty() && !rest_.empty()) {
            row.line = line_;
            const std::string_view start = rest_;
            row.quoted = rest_.substr(past_blanks(0)).starts_with('"');
            do {
                interruption_point();
                row.cells.push_back(trimmed(cell()));
                row.text = start.substr(0, start.size() - rest_.size());
            } while (take_delimiter());
            while (!row.cells.empty() && row.cells.back().empty()) {
                row.cells.pop_back();
            }
        }
        return !row.cells.empty();
    }

private:
    bool ends_cell(char letter) const {
        return letter == delimiter_ || letter == '\n' || letter == '\r' ||
               (delimiter_ == ' ' && letter == '\t');
    }

    std::size_t past_blanks(std::size_t from) const {
        return std::min(rest_.find_first_not_of(delimiter_ == '\t' ? " " : " \t", from),
                        rest_.size());
    }

    /// A quote that is never closed, or closed in the middle of a cell, is a plain letter.
    std::string_view cell() {
        rest_.remove_prefix(past_blanks(0));
        if (rest_.starts_with('"')) {
            std::size_t close = rest_.find('"', 1);
            while (close < rest_.size() - 1 && rest_[close + 1] == '"') {
                close = rest_.find('"', close + 2);
            }
            if (close < rest_.size()) {
                const std::size_t end = delimiter_ == ' ' ? close + 1 : past_blanks(close + 1);
                if (end == rest_.size() || ends_cell(rest_[end])) {
                    const std::string_view inside = rest_.substr(1, close - 1);
                    line_ += std::ranges::count(inside, '\n');
                    rest_.remove_prefix(end);
                    return inside;
                }
            }
        }
        const std::string_view plain(rest_.begin(), std::ranges::find_if(rest_, [&](char letter) {
                                         return ends_cell(letter);
                                     }));
        rest_.remove_prefix(plain.size());
        return plain;
    }

    /// False at the end of a row.
    bool take_delimiter() {
        const bool line_ends = rest_.empty() || rest_[0] == '\n' || rest_[0] == '\r';
        rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
        line_ += line_ends ? 1 : 0;
        return !line_ends;
    }

    std::string_view rest_;
    char delimiter_;
    Index line_ = 1;
};

/// Reads finite numbers such as +1.5, .87, 1e-3 and 2,5.
inline std::optional<double> number_in(std::string_view cell) {
    constexpr std::string_view typeset_minus = "\xe2\x88\x92";
    std::string digits(cell);
    if (digits.starts_with(typeset_minus)) {
        digits.replace(0, typeset_minus.size(), 1, '-');
    }
    std::ranges::replace(digits, ',', '.');
    return digits.find_first_not_of("+-.0123456789eE") == digits.npos ? parse_number<double>(digits)
                                                                      : std::nullopt;
}

inline Index count_numbers(const text_row& row) {
    return std::ranges::count_if(row.cells, [](auto cell) { return number_in(cell).has_value(); });
}

} // namespace jeffreys::detail
