#pragma once

// What the cells of a table mean where they are no numbers: gaps, errors, comments and names.

#include <jeffreys/io/detail/table_cells.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <locale>
#include <span>
#include <string>
#include <string_view>

namespace jeffreys::detail {

/// Only ASCII letters change.
inline std::string lower_case(std::string_view cell) {
    std::string lower(cell);
    for (char& letter : lower) {
        letter = std::tolower(letter, std::locale::classic());
    }
    return lower;
}

/// Empty, or one of the marks that programs write for a missing value.
inline bool is_missing(std::string_view cell) {
    constexpr std::array<std::string_view, 13> marks{
        "", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "?", "-", "."};
    return std::ranges::find(marks, cell) != marks.end();
}

/// A spreadsheet's error in any language (#DIV/0!, #NV), its column too narrow (####), or #2.
inline bool is_marked_value(std::string_view cell) {
    if (cell.starts_with("Err:")) { // LibreOffice's
        return number_in(cell.substr(4)).has_value();
    }
    if (cell.size() < 2 || cell[0] != '#' || cell.find_first_of(" \t") != cell.npos) {
        return false;
    }
    if (cell[1] == '#') {
        return cell.size() > 2 && cell.find_first_not_of('#') == cell.npos;
    }
    const auto count = [&](char from, char to) {
        return std::ranges::count_if(cell, [&](char one) { return one >= from && one <= to; });
    };
    return std::isdigit(cell[1], std::locale::classic()) || number_in(cell.substr(1)) ||
           cell.ends_with('!') || cell.ends_with('?') ||
           (count('a', 'z') == 0 && (count('A', 'Z') > 1 || count('/', '/') == 1));
}

inline Index count_words(std::span<const std::string_view> cells) {
    return std::ranges::count_if(cells, [](std::string_view cell) {
        return !number_in(cell) && !is_missing(cell) && !is_marked_value(cell);
    });
}

/// A row that starts with # and a blank is a comment. With no blank, it is one only if it cannot
/// be a row of a table that is `width` cells wide; 0 stands for a width not yet known.
inline bool is_comment(const text_row& row, std::size_t width) {
    const std::string_view first = row.cells[0];
    if (!first.starts_with('#')) {
        return false;
    }
    const auto rest = std::span(row.cells).subspan(1);
    const bool fits = row.cells.size() == width;
    const bool numeric = count_numbers(row) >= std::max<Index>(count_words(rest), 1);
    if (row.quoted && numeric) {
        return false;
    }
    const std::size_t marks = std::min(first.find_first_not_of('#'), first.size());
    if (marks == first.size() && marks > 2) {
        return rest.empty() || (count_words(rest) > 0 && !(fits && numeric));
    }
    const std::string_view after = row.text.substr(row.text.find('#') + marks);
    if (after.empty() || after[0] == ' ' || (after[0] == '\t' && !fits)) {
        return true;
    }
    const bool error = is_missing(first) || first.ends_with('!') || first.ends_with('?');
    const auto is_small = [](char letter) { return letter >= 'a' && letter <= 'z'; };
    const bool undivided = row.text.find_first_of(",;\t") == std::string_view::npos;
    if (first.size() > 2 && is_small(first[1]) && is_small(first[2])) { // such as #seed 42
        return !(fits && (error || (numeric && !undivided)));           // but not #ff0000,1,2
    }
    if (width > 0 && !fits && !error && (undivided || row.cells.size() > width)) {
        return true;
    }
    return !(fits && numeric) && !(is_marked_value(first) && (fits || count_words(rest) == 0));
}

/// A comment that could be a row with a label, such as "# 15,1,2" or "#set 1 2" among three
/// columns.
inline bool resembles_row(const text_row& comment, std::size_t width) {
    return comment.cells[0].find_first_not_of('#') != std::string_view::npos &&
           comment.cells.size() == width && count_numbers(comment) > 0;
}

/// Whether a header's cell is empty, or what programs put in the place of an empty one.
inline bool is_unnamed(std::string_view cell) {
    return cell.empty() || cell == "#" || cell == "...1" || cell.starts_with("Unnamed: 0");
}

} // namespace jeffreys::detail
