#pragma once

// What must be the same for a run to go on from a checkpoint.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/checkpoint.hpp>
#include <jeffreys/io/file.hpp>
#include <jeffreys/io/region_json.hpp>
#include <jeffreys/sampling/sampler.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>
#include <string>
#include <variant>

namespace jeffreys::detail {

using setting_list = std::map<std::string, std::string>;

template <class Sampler>
concept any_sampler = requires(Sampler& some) { basic_sampler{some}; };

/// An ellipsoid is often computed, so two rounded sums stand for its numbers.
inline std::string region_numbers(const any_region& area) {
    const auto* oval = std::get_if<ellipsoid>(&area.held());
    if (oval == nullptr) {
        json numbers = region_to_json(area);
        numbers.erase("description");
        return numbers.dump();
    }
    const auto blend = [](const auto& values) {
        double sum = 0;
        for (Index i = 0; i < values.size(); ++i) {
            sum += values.data()[i] * (2 + std::sin(static_cast<double>(i)));
        }
        return sum;
    };
    return text("centre ", blend(oval->centre()), ", shape ", blend(oval->shape()));
}

template <any_sampler Sampler>
setting_list settings_of(const Sampler& some, const matrix_view& start, const run_plan& plan) {
    const sampler_options& options = some.options();
    const vector betas = some.temperatures().betas();
    // The ladder and the start are rounded, because another machine may compute them with other
    // last digits, and the checkpoint has what came of them.
    setting_list settings{
        {"move", description_of(some.move())},
        {"ladder", description_of(some.temperatures())},
        {"temperatures", text(betas.size())},
        {"betas", text(std::setprecision(9),
                       betas.format({Eigen::StreamPrecision, Eigen::DontAlignCols, "", " "}))},
        {"walkers", text(options.walkers == 0 ? start.rows() : options.walkers)},
        {"dimension", text(start.cols())},
        {"warmup", text(plan.warmup)},
        {"thin", text(plan.thin)},
        {"seed", text(options.seed)},
        {"start", text(start.rows(), " points of norm ", start.norm(), ", the first at ",
                       point_text(start.row(0)))},
        {"periods", options.periods.empty() ? "none" : ""}};
    for (const period& p : options.periods) {
        settings["periods"] +=
            text(std::setprecision(17), p.coordinate, " in [", p.lower, ", ", p.upper, ") ");
    }
    if constexpr (requires { some.target().reference().description(); }) {
        settings["region"] = some.target().reference().description();
    }
    if constexpr (std::convertible_to<decltype(some.target().reference()), any_region>) {
        settings["region in full"] = region_numbers(some.target().reference());
    }
    return settings;
}

inline void require_same_settings(const std::string& folder, setting_list stored,
                                  setting_list given) {
    setting_list either = stored;
    either.insert(given.begin(), given.end());
    std::string differences;
    bool start_differs = false;
    for (const auto& [key, unused] : either) {
        if (stored[key] == valid_utf8(given[key])) {
            continue;
        }
        // Some settings follow from others, which are then the ones to name.
        const char* cause = key == "betas"            ? "temperatures"
                            : key == "region in full" ? "region"
                                                      : "";
        if (key == "start") {
            start_differs = true;
        } else if (stored[cause] == valid_utf8(given[cause])) {
            differences += text(differences.empty() ? "" : ", and ", escaped(key), " was ",
                                in_quotes(stored[key]), " and is now ", in_quotes(given[key]));
        }
    }
    if (differences.empty() && start_differs) {
        differences =
            text("the start was ", escaped(stored["start"]), " and is now ", given["start"]);
    }
    require(differences.empty(), "cannot resume ", folder, ": ", differences,
            "; give the settings that it began with, or choose another folder");
}

/// Evaluates the stored walkers anew, and compares.
template <any_sampler Sampler>
void require_same_density(const std::string& folder, Sampler& some, const sampler_state& state,
                          double tolerance) {
    sampler_state again = state;
    some.evaluate_walkers(again);
    const auto compare = [&](const char* name, const vector& before, const vector& now) {
        for (Index row = 0; row < before.size(); ++row) {
            const double allowed =
                tolerance * std::max(1.0, std::min(std::abs(before[row]), std::abs(now[row])));
            if (before[row] != now[row] && !(std::abs(before[row] - now[row]) <= allowed)) {
                refuse("cannot resume ", folder, ": the density has changed; at ",
                       walker_text(row, state.walkers_per_rung()), " the ", name, " was ",
                       std::setprecision(12), before[row], " and is now ", now[row],
                       "; use the density that it began with, or choose another folder");
            }
        }
    };
    compare("log prior", state.walkers.reference.values, again.walkers.reference.values);
    compare("log likelihood", state.walkers.tempered.values, again.walkers.tempered.values);
}

} // namespace jeffreys::detail
