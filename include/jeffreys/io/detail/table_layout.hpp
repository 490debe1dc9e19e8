#pragma once

// Finds the delimiter of a table, its header and its first row of numbers.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/table_cells.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jeffreys::detail {

inline constexpr std::size_t rows_for_layout = 1000;

/// Each line votes for the delimiter that makes the largest share of its cells numbers.
inline char find_delimiter(std::string_view text, bool allow_commas) {
    constexpr std::array delimiters{'\t', ';', ',', ' '}; // the first wins a tie
    std::array<int, delimiters.size()> votes{};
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
                shares[k] = static_cast<double>(count_numbers(row)) / static_cast<double>(filled) *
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

/// A spreadsheet's errors, such as #N/A, #DIV/0! and ####, are not comments.
inline bool is_comment(const text_row& row) {
    const std::string_view first = row.cells[0];
    const bool too_narrow = first.size() > 2 && row.cells.size() > 1 &&
                            first.find_first_not_of('#') == std::string_view::npos &&
                            count_numbers(row) > 0;
    return first.starts_with('#') && !too_narrow &&
           (first.size() == 1 || first[1] < 'A' || first[1] > 'Z');
}

/// Empty, or one of the marks that programs write for a missing value.
inline bool is_missing(std::string_view cell) {
    constexpr std::array<std::string_view, 13> marks{
        "", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "?", "-", "."};
    return std::ranges::find(marks, cell) != marks.end();
}

struct table_layout {
    text_row header;            ///< No cells if there is none.
    Index first_line = 0;       ///< Of the numbers; 0 if there are none.
    std::size_t width = 0;      ///< Cells in a row.
    std::size_t margin = 0;     ///< Leading cells that are empty, or only label the rows.
    std::vector<Index> skipped; ///< Lines above the numbers that are neither header nor comment.
};

/// Tells titles, the header and the data apart, in a table's first rows. Only rows that cannot be
/// data are titles, so that a first row with a bad cell is reported and not skipped.
class layout_finder {
    using position = std::vector<text_row>::const_iterator;

public:
    layout_finder(std::string_view text, char delimiter) : delimiter_(delimiter) {
        std::map<std::size_t, int> widths;
        row_reader reader(text, delimiter);
        for (text_row row; rows_.size() < rows_for_layout && reader.next(row);
             rows_.push_back(row)) {
            if (numbers(row) > 0 && ++widths[row.cells.size()] >= widths[layout_.width]) {
                layout_.width = row.cells.size();
            }
        }
    }

    /// `numeric_header` says whether a first row of numbers is the header.
    table_layout find(std::optional<bool> numeric_header) {
        const auto body = find_body();
        if (body == rows_.end()) {
            return layout_;
        }
        auto first = std::find_if(take_header(body), body, [&](const text_row& row) {
            const bool fits =
                row.cells.size() == layout_.width || !layout_.header.cells.empty() ||
                (delimiter_ != ' ' && row.cells.size() > 1 && number_in(row.cells[0]));
            return !is_comment(row) &&
                   ((words(row) == 0 && !is_lone_cell(row)) || (numbers(row) > 0 && fits));
        });
        if (layout_.header.cells.empty() && first + 1 != rows_.end() &&
            (numeric_header ? *numeric_header : counts_columns(*first))) {
            layout_.header = *first++;
        }
        layout_.first_line = first->line;
        take_unnamed_count(first);
        layout_.width = std::max(layout_.width, layout_.header.cells.size());
        find_margin(first);
        for (auto row = rows_.cbegin(); row != first; ++row) {
            if (!is_comment(*row) && row->line != layout_.header.line) {
                layout_.skipped.push_back(row->line);
            }
        }
        return layout_;
    }

private:
    Index numbers(const text_row& row) { return is_comment(row) ? 0 : count_numbers(row); }

    Index words(const text_row& row) {
        return std::ssize(row.cells) - count_numbers(row) -
               std::ranges::count_if(row.cells, is_missing);
    }

    /// Such as a year for a title, above a header.
    bool is_lone_cell(const text_row& row) {
        return row.cells.size() == 1 && layout_.width > 1 && &row != &rows_.back() &&
               numbers(*(&row + 1)) == 0 && words(*(&row + 1)) > 1;
    }

    /// Above a row of nothing but numbers, or failing that one with any, lie titles and the header.
    position find_body() {
        const auto body = std::ranges::find_if(rows_, [&](const text_row& row) {
            return numbers(row) > 0 && words(row) == 0 && !is_lone_cell(row);
        });
        return body != rows_.end() ? body : std::ranges::find_if(rows_, [&](const text_row& row) {
            return numbers(row) > 0 && row.cells.size() == layout_.width;
        });
    }

    /// Without the mark that NumPy puts before a header.
    text_row as_header(text_row row) const {
        if (row.cells[0] == "#" && delimiter_ == ' ') {
            row.cells.erase(row.cells.begin());
        } else if (row.cells[0].starts_with("# ")) {
            row.cells[0] = trimmed(row.cells[0].substr(1));
        }
        return row;
    }

    /// The header is the last row of words that has the numbers' width, unless that one holds the
    /// units of the row above. Between blanks any title may have that width, so there units need
    /// brackets. Returns the row after them.
    position take_header(position body) {
        auto after = rows_.cbegin();
        for (auto row = rows_.cbegin(); row != body; ++row) {
            const text_row names = as_header(*row);
            const bool bracketed = std::ranges::all_of(names.cells, [](std::string_view cell) {
                return cell.starts_with('(') || cell.starts_with('[');
            });
            const bool follows = row != rows_.begin() && row == after && delimiter_ != ' ' &&
                                 layout_.width > 1 && !is_comment(*(row - 1)) &&
                                 row->line == (row - 1)->line + 1;
            const bool other_width = delimiter_ != ' ' && row + 1 == body && !is_comment(*row) &&
                                     (names.cells.size() > layout_.width ||
                                      (names.cells.size() > 1 && layout_.header.cells.empty()));
            if (words(names) > 0 && count_numbers(names) == 0 &&
                (names.cells.size() == layout_.width || other_width)) {
                if (layout_.header.cells.empty() || !(bracketed || follows)) {
                    layout_.header = names;
                }
                after = row + 1;
            }
        }
        return after;
    }

    /// Whether a row is 0, 1, 2 and so on, as pandas names columns, with or without its index.
    bool counts_columns(const text_row& row) const {
        const std::size_t offset = row.cells[0].empty() ? 1 : 0;
        for (std::size_t j = offset; j < row.cells.size(); ++j) {
            if (row.cells[j] != std::to_string(j - offset)) {
                return false;
            }
        }
        require(row.cells.size() != 2 || offset == 1 || delimiter_ != ',', "row ", row.line,
                " is 0,1, which may be data or the columns' names; say which with --no-header or "
                "--header");
        return row.cells.size() > 2 && delimiter_ != ' ';
    }

    /// R's write.table gives no name to the column that counts the rows.
    void take_unnamed_count(position first) {
        Index count = 0;
        if (first != rows_.begin() && (first - 1)->cells.size() + 1 == layout_.width &&
            layout_.width > 2 && count_numbers(*(first - 1)) == 0 &&
            (layout_.header.cells.empty() || layout_.header.line == (first - 1)->line) &&
            std::all_of(first, rows_.cend(), [&](const text_row& row) {
                return row.cells[0] == std::to_string(++count);
            })) {
            layout_.header = *(first - 1);
            layout_.header.cells.insert(layout_.header.cells.begin(), "");
        }
    }

    /// Under a header, a leading column with no name may hold words or whole numbers. One with
    /// other numbers is data.
    void find_margin(position first) {
        const bool named = !layout_.header.cells.empty();
        const auto labels_only = [&](const text_row& row) {
            const auto cell = layout_.margin < row.cells.size() ? row.cells[layout_.margin] : "";
            return cell.empty() ||
                   (named && (!number_in(cell) || cell.find_first_of(".,eE") == cell.npos));
        };
        const auto& leading = named ? layout_.header.cells : first->cells;
        while (leading[layout_.margin].empty() && std::all_of(first, rows_.cend(), labels_only)) {
            ++layout_.margin;
        }
    }

    char delimiter_;
    std::vector<text_row> rows_;
    table_layout layout_;
};

} // namespace jeffreys::detail
