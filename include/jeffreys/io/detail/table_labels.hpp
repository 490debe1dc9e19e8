#pragma once

// Whether a column with no name labels the rows, as those of R and pandas do.

#include <jeffreys/io/detail/table_cells.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <set>
#include <span>
#include <string>
#include <string_view>

namespace jeffreys::detail {

/// R calls row 100000 1e+05, and the copies of row 7 in a resample 7.1, 7.2 and so on.
inline bool is_row_number(std::string_view cell, double value,
                          const std::set<std::string_view>& above) {
    const std::size_t point = cell.find('.');
    if (point == cell.npos) {
        return value == std::floor(value) && cell.find(',') == cell.npos;
    }
    const std::string row(cell.substr(0, point));
    const int copy = parse_number<int>(cell.substr(point + 1)).value_or(0);
    return value > 1 && copy > 0 &&
           above.contains(copy == 1 ? row : row + '.' + std::to_string(copy - 1));
}

struct label_evidence {
    bool distinct = true;
    bool quoted = true;     ///< As text: in every row, while no other cell is.
    bool words = false;     ///< In most rows.
    bool whole = true;      ///< Every number is, even if written as 17.0.
    bool fractions = false; ///< Numbers that no count of rows has.

    label_evidence(std::span<const text_row> rows, std::size_t column) {
        std::set<std::string_view> seen;
        std::size_t numbers = 0;
        for (const text_row& row : rows) {
            const std::string_view cell = cell_of(row, column);
            const auto value = number_in(cell);
            fractions = fractions || (value && !is_row_number(cell, *value, seen));
            whole = whole && (!value || *value == std::floor(*value));
            numbers += value ? 1 : 0;
            distinct = seen.insert(cell).second && distinct;
            quoted = quoted && column == 0 && row.quoted && !row.text.ends_with('"') &&
                     cell.find(',') == cell.npos;
        }
        words = 2 * numbers <= rows.size();
    }
};

} // namespace jeffreys::detail
