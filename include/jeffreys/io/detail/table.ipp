#pragma once

#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/table_cells.hpp>
#include <jeffreys/io/detail/table_layout.hpp>
#include <jeffreys/io/table.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <locale>
#include <numeric>
#include <utility>

namespace jeffreys {
namespace detail {

/// A name on one line, with doubled quotes made single and no control characters.
inline std::string column_name(std::string_view cell, std::size_t column) {
    std::string name;
    for (std::size_t i = 0; i < cell.size(); i += cell.substr(i, 2) == "\"\"" ? 2 : 1) {
        name += static_cast<unsigned char>(cell[i]) < ' ' || cell[i] == '\x7f' ? ' ' : cell[i];
    }
    return name.empty() ? text("column ", column + 1) : name;
}

JEFFREYS_INLINE bool same_name(std::string_view a, std::string_view b) {
    const auto lower = [](char letter) { return std::tolower(letter, std::locale::classic()); };
    return std::ranges::equal(a, b, {}, lower, lower);
}

inline std::string_view cell_of(const text_row& row, std::size_t column) {
    return column < row.cells.size() ? row.cells[column] : std::string_view();
}

inline std::vector<std::size_t> chosen_columns(row_reader reader, const table_layout& layout,
                                               const std::vector<std::string>& wanted) {
    std::vector<std::size_t> columns(layout.width - layout.margin);
    std::iota(columns.begin(), columns.end(), layout.margin);
    const auto is_wanted = [&](std::size_t j) {
        const std::string name = column_name(cell_of(layout.header, j), j);
        return std::ranges::any_of(wanted, [&](const auto& one) { return same_name(one, name); });
    };
    if (layout.header.cells.empty() || std::ranges::none_of(columns, is_wanted)) {
        return columns;
    }
    std::vector<bool> filled(layout.width);
    for (text_row row; reader.next(row);) {
        for (std::size_t j = 0; row.line >= layout.first_line && j < layout.width; ++j) {
            filled[j] = filled[j] || !is_missing(cell_of(row, j));
        }
    }
    std::erase_if(columns, [&](std::size_t j) {
        return !filled[j] || !(is_wanted(j) || cell_of(layout.header, j).empty());
    });
    require(!columns.empty(), "the columns that are needed are empty; fill them in");
    return columns;
}

inline std::vector<std::string> layout_notes(const table_layout& layout) {
    std::vector<std::string> notes;
    if (!layout.skipped.empty()) {
        notes.push_back(text(layout.skipped.size(), " row(s) of titles or units, from row ",
                             layout.skipped[0], " to row ", layout.skipped.back(),
                             ", are left out"));
    }
    if (layout.margin > 0 && !layout.header.cells.empty()) {
        notes.push_back(text(layout.margin, " leading column(s) with no name are left out"));
    }
    return notes;
}

/// Decides what the commas inside numbers mean: decimal marks, unless they may group thousands.
class comma_evidence {
public:
    /// `place` is called only for the few cells that a message may name.
    template <std::invocable Place>
    void note(std::string_view cell, const Place& place) {
        if (point_.empty() && cell.find('.') != std::string_view::npos) {
            point_ = in_quotes(cell);
        }
        if (const std::size_t comma = cell.find(','); comma != std::string_view::npos) {
            if (comma_.empty()) {
                comma_ = text(place(), " is ", in_quotes(cell));
            }
            const std::size_t first = cell.find_first_of("0123456789");
            decimal_ = decimal_ || cell.size() - comma != 4 || first > comma ||
                       cell[first] == '0' || comma - first > 3;
        }
    }

    bool decimal(bool known) const {
        require(comma_.empty() || point_.empty(), comma_, ", but other numbers, such as ", point_,
                ", have a point; write one decimal mark throughout, and no thousands separator");
        require(comma_.empty() || decimal_ || known, comma_,
                ", where the comma may be a decimal mark or group thousands; write decimal points, "
                "and no thousands separator");
        return !comma_.empty();
    }

private:
    std::string comma_;
    std::string point_;
    bool decimal_ = false;
};

JEFFREYS_INLINE table parse_table(std::string_view content, const table_options& options) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    content.remove_prefix(content.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    require(content.find('\0') == std::string_view::npos,
            "it is binary or UTF-16; save it as CSV in UTF-8");
    const char delimiter = find_delimiter(content, !options.decimal_commas);
    const table_layout layout = layout_finder(content, delimiter).find(options.numeric_header);
    require(layout.first_line > 0, "it has no rows of numbers; give one example a row, its cells "
                                   "separated by commas, semicolons, tabs or spaces");
    table result{.values = {}, .names = {}, .has_header = !layout.header.cells.empty()};
    result.notes = layout_notes(layout);
    row_reader reader(content, delimiter);
    const auto chosen = chosen_columns(reader, layout, options.wanted);
    for (const std::size_t j : chosen) {
        result.names.push_back(column_name(cell_of(layout.header, j), j));
    }

    std::vector<double> values;
    comma_evidence commas;
    for (text_row row; reader.next(row);) {
        if (row.line < layout.first_line || is_comment(row)) {
            continue;
        }
        require(row.cells.size() <= layout.width, "row ", row.line, " has ", row.cells.size(),
                " cells, and the others have ", layout.width, "; give every row the same columns");
        for (const std::size_t j : chosen) {
            const std::string_view cell = cell_of(row, j);
            const auto place = [&] {
                const std::string_view name = cell_of(layout.header, j);
                return text("row ", row.line, ", column ", j + 1,
                            name.empty() ? "" : " ('" + column_name(name.substr(0, 200), j) + "')");
            };
            const std::optional<double> value = number_in(cell);
            if (!value && is_missing(cell)) {
                refuse(place(), " is missing; fill it in, or delete the row");
            } else if (!value) {
                refuse(place(), " is ", in_quotes(cell),
                       ", not a finite number; write a plain number, or delete the row or column",
                       row.line == layout.first_line && !result.has_header
                           ? " (--header takes this row as names)"
                           : "");
            } else {
                commas.note(cell, place);
                values.push_back(*value);
            }
        }
    }
    result.decimal_commas = commas.decimal(options.decimal_commas);
    const auto columns = std::ssize(result.names);
    result.values = matrix::Map(values.data(), std::ssize(values) / columns, columns);
    return result;
}

} // namespace detail

JEFFREYS_INLINE table read_table(const std::filesystem::path& path, const table_options& options) {
    const std::string content = detail::read_file(path, Index{1} << 28);
    try {
        return detail::parse_table(content, options);
    } catch (const input_error& failure) {
        detail::refuse(path.string(), ": ", failure.what());
    }
}

} // namespace jeffreys
