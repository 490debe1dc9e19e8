#pragma once

// Rows of a table that sum up the others, and are no examples.

#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/table_cells.hpp>
#include <jeffreys/io/detail/table_layout.hpp>
#include <jeffreys/io/detail/table_marks.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jeffreys::detail {

/// The cells of a row that come before its first number.
inline std::string label_of(const text_row& row) {
    std::string label;
    for (const std::string_view cell : row.cells) {
        if (number_in(cell)) {
            break;
        }
        label += is_missing(cell) ? "" : (label.empty() ? "" : " ") + std::string(cell);
    }
    return label;
}

enum class label_kind {
    ordinary,
    total,   ///< Nothing but words for sums and statistics.
    doubtful ///< Max is a person too, SD a state, and Total Recall a film.
};

inline label_kind kind_of_label(std::string_view label) {
    constexpr std::string_view totals =
        " total totals subtotal grandtotal totale totali totaal totalt totales totaux sum sums "
        "summe summa suma soma somma somme gesamt gesamtsumme gesamtergebnis insgesamt razem "
        "celkem toplam yhteensä összesen Итого итого ИТОГО Всего всего Сумма сумма 合计 总计 合計 "
        "總計 総計 합계 Σ ∑ mean means average avg overall mittelwert durchschnitt moyenne "
        "promedio "
        "média gemiddelde medelvärde Среднее среднее 平均 平均值 평균 median minimum maximum stdev "
        "stddev variance deviation ";
    constexpr std::string_view statistics = " all count n min max media sd std se var ergebnis ";
    constexpr std::string_view fillers =
        "  grand sub general général generale geral standard of column columns rows value values ";
    constexpr std::string_view gaps = " \t:.,;()[]*=_-";
    const std::string lower = lower_case(label);
    bool total = false;
    bool statistic = false;
    bool other = false;
    for (std::size_t start = 0; start < lower.size();) {
        const std::string word = lower.substr(start, lower.find_first_of(gaps, start) - start);
        const auto is_in = [&](std::string_view list) {
            return list.find(' ' + word + ' ') != list.npos;
        };
        total = total || is_in(totals);
        statistic = statistic || is_in(statistics);
        other = other || !(is_in(totals) || is_in(statistics) || is_in(fillers));
        start += word.size() + 1;
    }
    if (total) {
        return other ? label_kind::doubtful : label_kind::total;
    }
    return statistic && !other ? label_kind::doubtful : label_kind::ordinary;
}

/// The lines whose labels say that they sum up other rows. A doubtful label needs company at the
/// foot of the table, or examples that have no names. Above the foot only "total" is sure.
inline std::vector<Index> find_totals(row_reader reader, const table_layout& layout,
                                      std::vector<std::string>& notes) {
    std::vector<Index> totals;
    std::vector<text_row> run; // the rows since the last ordinary one
    bool examples = false;
    bool named = false;
    const auto is_sure = [](const text_row& row) {
        return kind_of_label(label_of(row)) == label_kind::total;
    };
    const auto settle = [&](bool foot) {
        for (const text_row& row : run) {
            const std::string label = label_of(row);
            const bool says_total = lower_case(label).find("total") != label.npos;
            const bool left_out = foot || (says_total && is_sure(row));
            if (left_out) {
                totals.push_back(row.line);
            }
            constexpr std::size_t most_notes = 20;
            if ((left_out || is_sure(row)) && notes.size() < most_notes) {
                notes.push_back(text("row ", row.line, " (", in_quotes(label), ") ",
                                     left_out ? "sums up the others, and is left out"
                                              : "is read as data; delete it if it is no example"));
            }
        }
        run.clear();
    };
    for (text_row row; reader.next(row);) {
        if (!layout.holds(row)) {
            continue;
        }
        if (const std::string label = label_of(row); kind_of_label(label) != label_kind::ordinary) {
            run.push_back(row);
        } else {
            settle(false);
            examples = true;
            named = named || !label.empty();
        }
    }
    if (examples) {
        settle(!named || run.size() > 1 || std::ranges::any_of(run, is_sure));
    }
    return totals;
}

/// Whether the last row of `values` is the sum of the others over `divisor`, in every column, to
/// the rounding of a spreadsheet's display. `cells` are that row's, as written.
inline bool sums_up(const matrix& values, std::span<const std::string_view> cells, double divisor) {
    const Index others = values.rows() - 1;
    for (Index j = 0; j < values.cols(); ++j) {
        const std::string_view cell = cells[static_cast<std::size_t>(j)];
        const std::size_t mark = cell.find_first_of(".,");
        const double last_digit = mark == cell.npos || cell.find_first_of("eE") != cell.npos
                                      ? 0
                                      : std::pow(0.1, static_cast<double>(cell.size() - mark - 1));
        const auto column = values.col(j).head(others);
        // Rounding errors add up as a random walk: this is 3.5 of its standard deviations.
        const double rounding = last_digit * (0.5 + std::sqrt(others) / divisor);
        if (std::abs(values(others, j) - column.sum() / divisor) >
            rounding + 1e-6 * column.cwiseAbs().sum() / divisor) {
            return false;
        }
    }
    return true;
}

/// Centred columns sum to nearly zero, as an ordinary row may be: a total has to stand out.
inline bool is_total(const matrix& values, std::span<const std::string_view> cells) {
    const Index others = values.rows() - 1;
    return others > 1 && sums_up(values, cells, 1) &&
           (values.row(others).array().abs() >
            values.topRows(others).array().abs().colwise().maxCoeff())
               .any();
}

} // namespace jeffreys::detail
