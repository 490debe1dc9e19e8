#pragma once

// Finds the delimiter of a table, its header and its first row of numbers.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/table_cells.hpp>
#include <jeffreys/io/detail/table_labels.hpp>
#include <jeffreys/io/detail/table_marks.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>
#include <locale>
#include <map>
#include <optional>
#include <set>
#include <span>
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

struct table_layout {
    text_row header;            ///< No cells if there is none.
    Index first_line = 0;       ///< Of the numbers; 0 if there are none.
    std::size_t width = 0;      ///< Cells in a row.
    std::size_t margin = 0;     ///< Leading cells that are empty, or only label the rows.
    std::vector<Index> skipped; ///< Lines above the numbers that are neither header nor comment.
    bool short_header = false;  ///< It had no cell for the labels of the rows, as R writes it.
    Index short_row = 0;        ///< A line that would be such a header, but is taken for none.

    /// Among single cells, ##### is a number too wide for its column, and no ruled line.
    bool is_comment(const text_row& row) const {
        const Index top = header.cells.empty() ? first_line : header.line;
        const bool among_cells = width == 1 && row.cells.size() == 1 && top > 0 && row.line > top &&
                                 !header.text.starts_with('#');
        return detail::is_comment(row, width) && !(among_cells && is_marked_value(row.cells[0]));
    }

    bool holds(const text_row& row) const { return row.line >= first_line && !is_comment(row); }
};

/// Tells titles, the header and the data apart, in a table's first rows. Only rows that cannot be
/// data are titles, so that a first row with a bad cell is reported and not skipped.
class layout_finder {
    using position = std::vector<text_row>::const_iterator;

public:
    /// `known` has the names that the columns are expected to have, if any.
    layout_finder(std::string_view text, char delimiter, const std::vector<std::string>& known)
        : delimiter_(delimiter) {
        for (const std::string& name : known) {
            known_.insert(lower_case(name));
        }
        std::map<std::size_t, std::size_t> widths;
        row_reader reader(text, delimiter);
        for (text_row row; rows_.size() < rows_for_layout && reader.next(row);
             rows_.push_back(row)) {
            if (detail::is_comment(row, 0) || count_numbers(row) == 0) {
                continue;
            }
            // Rows that may be comments decide only where there are no others.
            widths[row.cells.size()] += row.cells[0].starts_with('#') ? 1 : rows_for_layout;
            if (widths[row.cells.size()] >= widths[layout_.width]) {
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
            return !is_comment(row) && ((words(row) == 0 && !is_lone_cell(row)) ||
                                        (numbers(row) > 0 && fits) || lacks_values(row));
        });
        if (numeric_header == true && layout_.header.cells.empty() && delimiter_ == ' ' &&
            words(*first) == 0) { // the names may be R's, above this row
            take_short_header(first, numeric_header);
            layout_.short_row = 0;
        }
        if (layout_.header.cells.empty() && first + 1 != rows_.end() &&
            (numeric_header ? *numeric_header : names_columns(*first))) {
            layout_.header = *first++;
        }
        layout_.first_line = first->line;
        if (!layout_.short_header) {
            take_short_header(first, numeric_header);
        }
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
    bool is_comment(const text_row& row) const { return layout_.is_comment(row); }
    Index numbers(const text_row& row) const { return is_comment(row) ? 0 : count_numbers(row); }
    static Index words(const text_row& row) { return count_words(row.cells); }

    /// A label and nothing but NA or errors: a bad row of data, and neither names nor units.
    bool lacks_values(const text_row& row) const {
        return &row != rows_.data() && row.cells.size() == layout_.width && layout_.width > 1 &&
               std::all_of(row.cells.begin() + 1, row.cells.end(), [](std::string_view cell) {
                   return (is_missing(cell) && cell.size() > 1) || is_marked_value(cell);
               });
    }

    /// Whether each cell that is filled is another of the known names.
    bool has_known_names(const text_row& row) const {
        std::set<std::string> seen;
        return !row.cells.empty() && std::ranges::all_of(row.cells, [&](std::string_view cell) {
            return cell.empty() ||
                   (known_.contains(lower_case(cell)) && seen.insert(lower_case(cell)).second);
        });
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
        if (row.cells[0] == "#" && (delimiter_ == ' ' || row.cells.size() > layout_.width)) {
            row.cells.erase(row.cells.begin());
        } else if (row.cells[0].starts_with("# ")) {
            row.cells[0] = trimmed(row.cells[0].substr(1));
        }
        return row;
    }

    /// The header is the last row of words that has the numbers' width, unless that one holds the
    /// units of the row above. Between blanks any title may have that width, so there units need
    /// brackets. Known names decide, and a comment yields to a plain header. Returns the row after
    /// header and units.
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
            const bool known = has_known_names(names);
            if (words(names) > 0 && count_numbers(names) == 0 && !lacks_values(*row) &&
                (names.cells.size() == layout_.width || other_width ||
                 (known && names.cells.size() > layout_.width))) {
                const bool yields = bracketed || follows || has_known_names(layout_.header) ||
                                    (is_comment(*row) && !layout_.header.text.starts_with('#'));
                if (layout_.header.cells.empty() || known || !yields) {
                    layout_.header = names;
                }
                after = row + 1;
            }
        }
        return after;
    }

    /// Whether a first row of numbers is the header: 0, 1, 2 and so on, as pandas names columns,
    /// with or without its index; known names in any order; or R's quoted names, one cell short.
    bool names_columns(const text_row& row) const {
        const std::size_t offset = row.cells[0].empty() ? 1 : 0;
        bool counts = true;
        for (std::size_t j = offset; j < row.cells.size(); ++j) {
            counts = counts && row.cells[j] == std::to_string(j - offset);
        }
        const bool known = row.cells.size() > 1 && has_known_names(row);
        if (row.quoted && row.cells.size() + 1 == layout_.width && row.text.ends_with('"')) {
            return true;
        }
        require(row.cells.size() != 2 || offset == 1 || !(known || (counts && delimiter_ == ',')),
                "row ", row.line, " is ", cell_of(row, 0), ',', cell_of(row, 1),
                ", which may be data or the columns' names; say which with --no-header or "
                "--header");
        return known || (counts && row.cells.size() > 2 && delimiter_ != ' ');
    }

    std::vector<text_row> data_rows(position first) const {
        std::vector<text_row> rows;
        std::copy_if(first, rows_.cend(), std::back_inserter(rows),
                     [&](const text_row& row) { return !is_comment(row); });
        return rows;
    }

    /// Such as "Robot arm data": the names of columns seldom differ so in their case.
    static bool is_phrase(const text_row& row) {
        const auto is_small_word = [](std::string_view word) {
            return word.size() > 2 &&
                   word.find_first_not_of("abcdefghijklmnopqrstuvwxyz") == word.npos;
        };
        const std::string_view first = row.cells[0];
        return std::isupper(first[0], std::locale::classic()) && is_small_word(first.substr(1)) &&
               std::all_of(row.cells.begin() + 1, row.cells.end(), is_small_word);
    }

    /// R's write.table puts a header directly above the rows, with no cell for their names. A title
    /// can have as many cells, so quotes, known names or the first column must speak for R.
    /// Between blanks, whole numbers do not: years and counts look like row names. `has_names` then
    /// decides.
    void take_short_header(position first, std::optional<bool> has_names) {
        auto below = first;
        while (below != rows_.begin() &&
               (is_comment(*(below - 1)) ||
                (delimiter_ != ' ' && layout_.width > 2 && (below - 1)->cells.size() == 1))) {
            --below;
        }
        if (below == rows_.begin()) {
            return;
        }
        const text_row& above = *(below - 1);
        const bool is_header = layout_.header.line == above.line;
        const label_evidence labels(data_rows(first), 0);
        const auto ends_open = [&](const text_row& row) {
            return delimiter_ != ' ' && row.text.ends_with(delimiter_);
        };
        const bool quoted = above.quoted && labels.quoted;
        // An empty last column, as with na = "", does not count towards the width.
        const bool open =
            above.cells.size() == layout_.width && ends_open(*first) && !ends_open(above);
        const bool is_short = above.cells.size() + 1 == layout_.width || (quoted && open);
        if (open && !quoted && labels.distinct && !labels.fractions) {
            layout_.short_row = above.line;
        }
        if (!is_short || above.cells[0].empty() || (ends_open(above) && !ends_open(*first)) ||
            (count_numbers(above) > 0 && !above.quoted && !is_header)) {
            return;
        }
        const bool other_header =
            !layout_.header.cells.empty() && !is_header && !layout_.header.text.starts_with('#');
        if (!quoted && (other_header || !(labels.words || has_known_names(above)))) {
            const bool prose = above.text.find(", ") != std::string_view::npos ||
                               above.text.find(": ") != std::string_view::npos ||
                               (delimiter_ == ' ' && above.line + 1 != below->line) ||
                               above.cells.size() == 1;
            if (other_header || prose || !labels.distinct) {
                return;
            }
            if (!above.quoted && (delimiter_ == ' ' ? labels.fractions || is_phrase(above)
                                                    : labels.fractions && !labels.whole)) {
                layout_.short_row = above.line;
                return;
            }
            if (!above.quoted && delimiter_ == ' ') {
                require(has_names.has_value(), "row ", above.line, " is ", in_quotes(above.text),
                        ", which may be a title, or R's header above row names; start a title with "
                        "'# '; for a header, name the first column to keep it, or give --header to "
                        "leave it out");
                if (has_names == false) {
                    return;
                }
            }
        }
        layout_.header = above;
        layout_.header.cells.insert(layout_.header.cells.begin(), "");
        layout_.short_header = true;
        layout_.margin = 1;
    }

    /// Under a header, a leading column with no name holds labels, unless it has fractions that are
    /// not quoted as text. With no header it must be empty, or so quoted.
    void find_margin(position first) {
        const auto rows = data_rows(first);
        const bool named = !layout_.header.cells.empty();
        for (std::size_t& j = layout_.margin; j + 1 < layout_.width; ++j) {
            const label_evidence labels(rows, j);
            const auto empty = [&](const text_row& row) { return cell_of(row, j).empty(); };
            const std::string_view name = cell_of(layout_.header, j);
            const bool only_labels =
                named ? is_unnamed(name) &&
                            (labels.quoted || labels.words || !labels.fractions ||
                             (labels.whole && labels.distinct)) &&
                            (name.empty() || labels.distinct)
                      : std::ranges::all_of(rows, empty) ||
                            (labels.quoted && labels.distinct && !labels.fractions);
            if (!only_labels) {
                break;
            }
        }
    }

    std::set<std::string> known_; ///< In lower case.
    char delimiter_;
    std::vector<text_row> rows_;
    table_layout layout_;
};

} // namespace jeffreys::detail
