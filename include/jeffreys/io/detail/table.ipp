#pragma once

#include <jeffreys/io/detail/conversions.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/table_cells.hpp>
#include <jeffreys/io/detail/table_layout.hpp>
#include <jeffreys/io/detail/table_marks.hpp>
#include <jeffreys/io/detail/table_totals.hpp>
#include <jeffreys/io/table.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <locale>
#include <numeric>
#include <set>
#include <span>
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
    return lower_case(a) == lower_case(b);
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
        for (std::size_t j = 0; layout.holds(row) && j < layout.width; ++j) {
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
    if (layout.short_header) {
        notes.push_back(text("the header in row ", layout.header.line,
                             " is one cell short, as R writes it, so the first column is left out "
                             "as row names"));
    } else if (layout.margin > 0) {
        notes.push_back(text(layout.margin, " leading column(s) with no name are left out"));
    }
    if (layout.short_row > 0) {
        notes.push_back(text("row ", layout.short_row,
                             " is one cell short, and the first column is read as data; if it has "
                             "R's row names, write the table with row.names = FALSE"));
    }
    for (std::size_t j = layout.margin; !layout.header.cells.empty() && j < layout.width; ++j) {
        if (cell_of(layout.header, j).empty()) {
            notes.push_back(
                text("column ", j + 1,
                     " has no name, and is read as data; delete it if it labels the rows"));
            break;
        }
    }
    std::set<std::string_view> names;
    const auto repeated = std::ranges::find_if(layout.header.cells, [&](std::string_view name) {
        return !name.empty() && !names.insert(name).second;
    });
    if (repeated != layout.header.cells.end() && layout.header.line + 1 == layout.first_line) {
        notes.push_back(text("the header repeats ", in_quotes(*repeated), ", and row ",
                             layout.first_line,
                             " is read as data; delete it if it is a second level of names"));
    }
    return notes;
}

/// Whether anything is written to the left of `column`.
inline bool has_label(const text_row& row, std::size_t column) {
    return !std::ranges::all_of(std::span(row.cells).first(column),
                                [](std::string_view cell) { return cell.empty(); });
}

/// A last row with no known word for a label may still be a total: its numbers tell. `labelled`
/// counts the rows that have a label.
inline void judge_last_row(table& found, const text_row& before, const text_row& last,
                           Index labelled, const std::vector<std::size_t>& chosen) {
    const Index others = found.values.rows() - 1;
    if (others < 2) {
        return;
    }
    std::vector<std::string_view> cells;
    cells.reserve(chosen.size());
    for (const std::size_t j : chosen) {
        cells.push_back(cell_of(last, j));
    }
    const bool worded = !label_of(last).empty();
    const bool unlabelled = labelled == others && !has_label(last, chosen[0]);
    const bool odd = unlabelled || (worded && label_of(before).empty()) ||
                     kind_of_label(label_of(last)) != label_kind::ordinary;
    const bool total = is_total(found.values, cells);
    if ((odd && (total || sums_up(found.values, cells, static_cast<double>(others)))) ||
        (worded && total && others > 3 && found.values.cols() > 1)) {
        found.values.conservativeResize(others, Eigen::NoChange);
        found.notes.push_back(text("row ", last.line, " sums up the others, and is left out"));
    } else if (odd || (total && others > 2 && found.values.cols() > 1)) {
        found.notes.push_back(text("row ", last.line,
                                   total ? " is the sum of the others" : " has an unusual label",
                                   ", and is read as data; delete it if it is a total"));
    }
}

/// Whether the comma or point at `mark` could group thousands, as in 1,695 and 1.695.
inline bool may_group(std::string_view cell, std::size_t mark) {
    const std::size_t first = cell.find_first_of("0123456789");
    return cell.size() - mark == 4 && first < mark && cell[first] != '0' && mark - first <= 3 &&
           cell.find_first_of("eE") == std::string_view::npos;
}

/// Decides what the marks inside numbers mean: decimal marks, unless they may group thousands.
class mark_evidence {
public:
    /// `place` is called only for the few cells that a message may name.
    template <std::invocable Place>
    void note(std::string_view cell, const Place& place) {
        if (const std::size_t point = cell.find('.'); point != std::string_view::npos) {
            if (point_.empty()) {
                point_ = in_quotes(cell);
            }
            decimal_point_ = decimal_point_ || !may_group(cell, point);
        }
        if (const std::size_t comma = cell.find(','); comma != std::string_view::npos) {
            if (comma_.empty()) {
                comma_ = text(place(), " is ", in_quotes(cell));
            }
            decimal_comma_ = decimal_comma_ || !may_group(cell, comma);
        }
    }

    bool decimal_commas(bool known) const {
        require(comma_.empty() || point_.empty(), comma_, ", but other numbers, such as ", point_,
                ", have a point; write one decimal mark throughout, and no thousands separator");
        require(comma_.empty() || decimal_comma_ || known, comma_,
                ", where the comma may be a decimal mark or group thousands; write decimal points, "
                "and no thousands separator");
        return !comma_.empty();
    }

    /// Spreadsheets that group thousands with points put semicolons or tabs between cells.
    void note_doubtful_points(char delimiter, std::vector<std::string>& notes) const {
        if (!point_.empty() && !decimal_point_ && (delimiter == ';' || delimiter == '\t')) {
            notes.push_back(text("every point, as in ", point_,
                                 ", could group thousands, and is read as a decimal mark; write no "
                                 "thousands separator"));
        }
    }

private:
    std::string comma_;
    std::string point_;
    bool decimal_comma_ = false;
    bool decimal_point_ = false;
};

JEFFREYS_INLINE table parse_table(std::string_view content, const table_options& options) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    content.remove_prefix(content.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    require(content.find('\0') == std::string_view::npos,
            "it is binary or UTF-16; save it as CSV in UTF-8");
    const char delimiter = find_delimiter(content, !options.decimal_commas);
    const table_layout layout =
        layout_finder(content, delimiter, options.wanted).find(options.numeric_header);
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
    mark_evidence marks;
    const std::vector<Index> totals = find_totals(reader, layout, result.notes);
    text_row before;
    text_row last;
    Index labelled = 0;
    bool starts_unlabelled = false;
    std::vector<Index> marked;   // rows whose label starts with #
    std::vector<Index> doubtful; // comments that could be rows
    for (text_row row; reader.next(row);) {
        if (layout.is_comment(row) && resembles_row(row, layout.width)) {
            doubtful.push_back(row.line);
        }
        if (!layout.holds(row) || std::ranges::binary_search(totals, row.line)) {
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
                           : "",
                       j == 0 && cell.starts_with('#') ? "; a comment starts with '# '" : "");
            } else {
                marks.note(cell, place);
                values.push_back(*value);
            }
        }
        labelled += has_label(row, chosen[0]) ? 1 : 0;
        starts_unlabelled = row.line == layout.first_line ? labelled == 0 : starts_unlabelled;
        if (const std::string_view label = row.cells[0];
            !row.quoted && label.size() > 1 && label[0] == '#' &&
            !std::isupper(label[1], std::locale::classic())) {
            marked.push_back(row.line);
        }
        std::swap(before, last);
        std::swap(last, row);
    }
    result.decimal_commas = marks.decimal_commas(options.decimal_commas);
    marks.note_doubtful_points(delimiter, result.notes);
    const auto columns = std::ssize(result.names);
    result.values = matrix::Map(values.data(), std::ssize(values) / columns, columns);
    require(!starts_unlabelled || layout.margin == 0 || 2 * labelled < result.values.rows(), "row ",
            layout.first_line,
            " has no label, unlike the rows below, so it may be a second level of names, as pandas "
            "writes one; give the header one row, or label this one");
    if (!marked.empty() && std::ssize(marked) < result.values.rows()) {
        refuse("row ", marked[0],
               ", column 1 starts with #, so it may be a label or a comment; put a label in "
               "quotes, or a blank after the #");
    }
    if (!doubtful.empty()) {
        result.notes.push_back(
            text(doubtful.size(), " row(s) that start with # and have numbers, from row ",
                 doubtful[0], ", are left out as comments; put a label in quotes"));
    }
    judge_last_row(result, before, last, labelled, chosen);
    return result;
}

} // namespace detail

JEFFREYS_INLINE table read_table(const std::filesystem::path& path, const table_options& options) {
    const detail::input_file file(path);
    detail::refuse_if_gzipped(file);
    if (const std::string start = file.start(4); start == "PK\3\4" || start == "\xd0\xcf\x11\xe0") {
        file.require(path.extension() != ".zip" && path.extension() != ".npz",
                     "it is a zip archive; give a table as text, such as a CSV file from it");
        file.refuse("it is a workbook, and a table must be text, such as CSV in UTF-8.",
                    detail::python_for(file, detail::table_from_workbook));
    }
    const std::string content = detail::read_file(path, Index{1} << 28);
    try {
        return detail::parse_table(content, options);
    } catch (const input_error& failure) {
        detail::refuse(path.string(), ": ", failure.what());
    }
}

} // namespace jeffreys
