#pragma once

// Finds the delimiter of a table, its header and its first row of numbers.

#include <jeffreys/core/types.hpp>
#include <jeffreys/io/table_cells.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace jeffreys::detail {

inline constexpr std::size_t rows_for_layout = 1000;

/// Each line votes for the delimiter that makes the largest share of its cells numbers.
inline char find_delimiter(std::string_view text, bool allow_commas) {
    constexpr std::array delimiters{'\t', ';', ',', ' '}; // the first wins a tie
    std::array<int, delimiters.size()> votes{};
    number_reader number;
    text_row row;
    for (std::size_t lines = 0; lines < rows_for_layout && !text.empty();) {
        const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        lines += line.empty() ? 0 : 1;
        std::array<double, delimiters.size()> shares{};
        for (std::size_t k = 0; k < delimiters.size(); ++k) {
            if ((allow_commas || delimiters[k] != ',') &&
                row_reader(line, delimiters[k]).next(row)) {
                const auto filled = std::ssize(row.cells) - std::ranges::count(row.cells, "");
                // A delimiter that the line lacks may not win by reading "1,5" as one number.
                const bool absent =
                    row.cells.size() == 1 && line.find(delimiters[k]) == std::string_view::npos;
                shares[k] = static_cast<double>(number.count(row)) / static_cast<double>(filled) *
                            (absent ? 0.01 : 1);
            }
        }
        if (const auto* best = std::max_element(shares.data(), shares.data() + shares.size());
            *best > 0.01) {
            ++votes[static_cast<std::size_t>(best - shares.data())];
        }
    }
    return delimiters[static_cast<std::size_t>(std::ranges::max_element(votes) - votes.begin())];
}

/// A spreadsheet's errors, such as #N/A and #DIV/0!, are not comments.
inline bool is_comment(const text_row& row) {
    const std::string_view first = row.cells[0];
    return first.starts_with('#') && (first.size() == 1 || first[1] < 'A' || first[1] > 'Z');
}

/// Empty, or one of the marks that programs write for a missing value.
inline bool is_missing(std::string_view cell) {
    constexpr std::array<std::string_view, 13> marks{
        "", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "?", "-", "."};
    return std::ranges::find(marks, cell) != marks.end();
}

struct table_layout {
    text_row header;        ///< No cells if there is none.
    Index first_line = 0;   ///< Of the numbers; 0 if there are none.
    std::size_t width = 0;  ///< Cells in a row.
    std::size_t margin = 0; ///< Leading cells that are empty, or only label the rows.
};

/// Without the mark that NumPy puts before a header.
inline text_row as_header(text_row row, char delimiter) {
    if (row.cells[0] == "#" && delimiter == ' ') {
        row.cells.erase(row.cells.begin());
    } else if (row.cells[0].starts_with("# ")) {
        row.cells[0] = trimmed(row.cells[0].substr(1));
    }
    return row;
}

/// The header is the last row above the numbers that has their width and holds only words.
/// Anything above it is a title. With no header, only rows that cannot be data are titles, so that
/// a first row with a bad cell is reported and not skipped.
inline table_layout find_layout(std::string_view text, char delimiter) {
    std::vector<text_row> rows;
    std::map<std::size_t, int> widths;
    number_reader number;
    row_reader reader(text, delimiter);
    table_layout layout;
    for (text_row row; rows.size() < rows_for_layout && reader.next(row); rows.push_back(row)) {
        if (!is_comment(row) && number.count(row) > 0 &&
            ++widths[row.cells.size()] >= widths[layout.width]) {
            layout.width = row.cells.size();
        }
    }
    const auto numbers = [&](const text_row& row) {
        return is_comment(row) ? 0 : number.count(row);
    };
    const auto words = [&](const text_row& row) {
        return std::ssize(row.cells) - number.count(row) -
               std::ranges::count_if(row.cells, is_missing);
    };
    // Above a row of nothing but numbers, or failing that one with any, lie all titles and headers.
    auto body = std::ranges::find_if(
        rows, [&](const text_row& row) { return numbers(row) > 0 && words(row) == 0; });
    if (body == rows.end()) {
        body = std::ranges::find_if(rows, [&](const text_row& row) {
            return numbers(row) > 0 && row.cells.size() == layout.width;
        });
    }
    if (body == rows.end()) {
        return layout;
    }

    auto first = rows.begin();
    for (auto row = rows.begin(); row != body; ++row) {
        const text_row names = as_header(*row, delimiter);
        const bool units = std::ranges::all_of(names.cells, [](std::string_view cell) {
            return cell.starts_with('(') || cell.starts_with('[');
        });
        const bool wide = names.cells.size() > layout.width && delimiter != ' ' && row + 1 == body;
        if (words(names) > 0 && number.count(names) == 0 &&
            (names.cells.size() == layout.width || wide)) {
            layout.header = units && !layout.header.cells.empty() ? layout.header : names;
            first = row + 1;
        }
    }
    first = std::find_if(first, body, [&](const text_row& row) {
        const bool fits = row.cells.size() == layout.width || !layout.header.cells.empty();
        return !is_comment(row) && (words(row) == 0 || (numbers(row) > 0 && fits));
    });
    layout.first_line = first->line;

    // R's write.table gives no name to the column that counts the rows.
    Index count = 0;
    if (layout.header.cells.empty() && first != rows.begin() &&
        (first - 1)->cells.size() + 1 == layout.width && layout.width > 2 &&
        number.count(*(first - 1)) == 0 && std::all_of(first, rows.end(), [&](const text_row& row) {
            return row.cells[0] == std::to_string(++count);
        })) {
        layout.header = *(first - 1);
        layout.header.cells.insert(layout.header.cells.begin(), "");
    }
    layout.width = std::max(layout.width, layout.header.cells.size());
    const auto& leading = layout.header.cells.empty() ? first->cells : layout.header.cells;
    const auto blank = [&](const text_row& row) {
        return row.cells.size() <= layout.margin || row.cells[layout.margin].empty();
    };
    while (leading[layout.margin].empty() &&
           (!layout.header.cells.empty() || std::all_of(first, rows.end(), blank))) {
        ++layout.margin;
    }
    return layout;
}

} // namespace jeffreys::detail
