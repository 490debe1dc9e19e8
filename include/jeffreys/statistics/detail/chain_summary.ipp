#pragma once

#include <jeffreys/statistics/chain_summary.hpp>
#include <jeffreys/statistics/detail/number_text.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <string>
#include <vector>

namespace jeffreys {
namespace detail {

/// The error with two digits, and the value to the same place.
inline void add_cells(std::vector<std::string>& row, const estimate& number) {
    const double place = std::floor(std::log10(number.error)) - 1;
    if (place >= -7 && place <= 3 && std::abs(number.value) < 1e9) {
        const int decimals = std::max(0, -static_cast<int>(place));
        row.push_back(with_decimals(number.value, decimals));
        row.push_back(with_decimals(number.error, decimals));
        return;
    }
    const double digits = std::floor(std::log10(std::abs(number.value))) - place + 1;
    const int shown = std::isfinite(digits) ? static_cast<int>(std::clamp(digits, 2.0, 17.0)) : 6;
    row.push_back(text(std::setprecision(shown), number.value));
    row.push_back(text(std::setprecision(2), number.error));
}

/// The characters of UTF-8 text.
inline std::size_t width_of(const std::string& words) {
    return static_cast<std::size_t>(
        std::ranges::count_if(words, [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; }));
}

} // namespace detail

JEFFREYS_INLINE std::string to_csv(const chain_summary& summary) {
    std::string table = "parameter,mean,mcse_mean,sd,mcse_sd,q5,mcse_q5,q50,mcse_q50,q95,mcse_q95,"
                        "ess_mean,ess_bulk,ess_tail,ess_sd,ess_ensemble,r_hat_bulk,r_hat_folded,"
                        "r_hat\n";
    for (std::size_t i = 0; i < summary.parameters.size(); ++i) {
        const series_summary& one = summary.parameters[i];
        table += detail::text(std::quoted(summary.names[i], '"', '"'));
        const auto put = [&](std::initializer_list<double> numbers) {
            for (const double number : numbers) {
                table += detail::text(',', std::setprecision(17), number);
            }
        };
        put({one.mean.value, one.mean.error, one.sd.value, one.sd.error});
        for (const estimate& quantile : one.quantiles) {
            put({quantile.value, quantile.error});
        }
        put({one.mean_ess, one.bulk_ess, one.tail_ess, one.sd_ess, one.ensemble_ess, one.bulk_rhat,
             one.folded_rhat, one.rhat});
        table += '\n';
    }
    return table;
}

JEFFREYS_INLINE std::ostream& operator<<(std::ostream& out, const chain_summary& summary) {
    std::vector<std::vector<std::string>> rows{{"parameter", "mean", "+-", "sd", "+-", "5%", "+-",
                                                "50%", "+-", "95%", "+-", "ess_bulk", "ess_tail",
                                                "ess_sd", "ess_ensemble", "r_hat"}};
    for (std::size_t i = 0; i < summary.parameters.size(); ++i) {
        const series_summary& one = summary.parameters[i];
        auto& row = rows.emplace_back(1, summary.names[i]);
        detail::add_cells(row, one.mean);
        detail::add_cells(row, one.sd);
        for (const estimate& quantile : one.quantiles) {
            detail::add_cells(row, quantile);
        }
        for (const double size : {one.bulk_ess, one.tail_ess, one.sd_ess, one.ensemble_ess}) {
            row.push_back(detail::with_decimals(size, 0));
        }
        row.push_back(detail::with_decimals(one.rhat, 4));
    }
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t j = 0; j < row.size(); ++j) {
            widths[j] = std::max(widths[j], detail::width_of(row[j]));
        }
    }
    for (const auto& row : rows) {
        for (std::size_t j = 0; j < row.size(); ++j) {
            const std::string gap(widths[j] - detail::width_of(row[j]), ' ');
            out << (j == 0 ? row[j] + gap : "  " + gap + row[j]);
        }
        out << '\n';
    }
    return out << detail::text('\n', summary.steps, " kept steps of ", summary.walkers, " walkers")
               << (summary.stride > 1 ? detail::text(", one in ", summary.stride, " used") : "")
               << ". Each +- is a Monte Carlo error.\n"
               << to_string(summary.verdict);
}

} // namespace jeffreys
