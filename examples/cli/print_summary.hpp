#pragma once

#include "progress_bar.hpp"

#include <jeffreys/geometry/shape.hpp>
#include <jeffreys/io/manifold_summary.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <string>

namespace cli {

inline void print_summary(const jeffreys::detail::manifold_result& found,
                          jeffreys::Index dimension) {
    const auto& summary = found.summary.contents;
    const jeffreys::verdict& verdict = found.summary.diagnosis;
    const auto show = [&](const char* label, const std::string& key) {
        if (!summary.contains(key) || !summary[key].is_number()) {
            return;
        }
        std::cout << label << ": " << std::fixed << std::setprecision(3)
                  << summary[key].get<double>();
        if (const double error = summary.value(key + "_error", nlohmann::json()).is_number()
                                     ? summary[key + "_error"].get<double>()
                                     : jeffreys::detail::not_a_number;
            std::isfinite(error)) {
            std::cout << " +- " << std::defaultfloat << std::setprecision(2) << error;
        }
        std::cout << '\n';
    };
    std::cout << summary["steps"] << " steps, " << summary["evaluations"] << " evaluations, "
              << duration_text(summary["seconds"]) << " (stopped by "
              << to_string(found.summary.stopped_by) << ").\n";
    show("Width ratio", "width_ratio");
    show("Mean log volume", "mean_log_volume");
    show("Log of the total volume", "log_total_volume");
    show("Radius ratio", "radius_ratio");
    if (summary["log_evidence"].is_object() && !summary.contains("log_total_volume")) {
        std::cout << "No total volume: "
                  << summary["log_evidence"]["stepping_stones"].value("reason", "") << '\n';
    }
    if (summary["divergences"] > 0 || summary["failures"] > 0) {
        std::cout << summary["divergences"] << " divergent paths, " << summary["failures"]
                  << " failed evaluations.\n";
    }
    if (verdict.converged && found.widths) {
        std::cout << jeffreys::describe_shape(*found.widths, dimension)
                  << "\nVerdict: converged, with at least " << std::llround(verdict.min_ess)
                  << " effective samples and R-hat at most " << std::fixed << std::setprecision(3)
                  << verdict.max_rhat << ".\n";
        return;
    }
    std::cout << "Verdict: not converged, so do not rely on these numbers.\n";
    for (const std::string& reason : verdict.reasons) {
        std::cout << "  - " << reason << '\n';
    }
    std::cout << "To go on, repeat the command with --resume"
              << (found.summary.stopped_by == jeffreys::stop_reason::steps
                      ? " and a larger --steps.\n"
                      : ".\n");
    if (std::ranges::any_of(verdict.reasons, [](const std::string& reason) {
            return reason.starts_with("drift");
        })) {
        std::cout << "To be rid of the drift, start a new run with a larger --warmup.\n";
    }
}

} // namespace cli
