#pragma once

#include <jeffreys/geometry/reduction_table.hpp>
#include <jeffreys/statistics/detail/number_text.hpp>

#include <iomanip>

namespace jeffreys {

JEFFREYS_INLINE std::string to_string(const reduction_table& table) {
    std::string lines = "parameters  chi-squared  limit\n";
    const auto add = [&](Index left, double chi_squared, const std::string& limit) {
        lines += detail::text(std::setw(10), left, std::setw(13),
                              detail::with_decimals(chi_squared, 3), "  ", limit, '\n');
    };
    add(std::ssize(table.parameter_names), table.full_chi_squared,
        detail::text("none: the full model, on ", table.observations, " observations"));
    for (const reduction_step& step : table.steps) {
        add(step.parameters_left, step.chi_squared,
            (step.accepted ? "" : "refused: ") + step.limit);
    }
    lines += table.stopped_by + '\n';
    for (const std::string& warning : table.warnings) {
        lines += "warning: " + warning + '\n';
    }
    return lines;
}

} // namespace jeffreys
