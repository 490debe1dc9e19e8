#pragma once

// What must be the same for a run to go on from a checkpoint.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/checkpoint_fields.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/region_json.hpp>
#include <jeffreys/run/detail/run_job.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <string>
#include <variant>

namespace jeffreys::detail {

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

inline std::string start_text(const matrix_view& start) {
    return text(start.rows(), " points of norm ", start.norm(), ", the first at ",
                point_text(start.row(0)));
}

inline setting_list settings_of(const run_job& job) {
    const sampler_options& options = job.sampler.options();
    const vector betas = job.sampler.first_betas();
    const matrix_view& start = job.start;
    // The ladder and the start are rounded, because another machine may compute them with other
    // last digits, and the checkpoint has what came of them.
    setting_list settings{{"move", job.known.move},
                          {"ladder", job.known.ladder},
                          {"temperatures", text(betas.size())},

                          {"walkers", text(options.walkers == 0 ? start.rows() : options.walkers)},
                          {"dimension", text(start.cols())},
                          {"warmup", text(job.plan.warmup)},
                          {"thin", text(job.plan.thin)},
                          {"seed", text(options.seed)},
                          {"start", start_text(start)},
                          {"periods", options.periods.empty() ? "none" : ""}};
    for (const double beta : betas) {
        settings["betas"] += text(std::setprecision(9), settings["betas"].empty() ? "" : " ", beta);
    }
    for (const period& p : options.periods) {
        settings["periods"] +=
            text(std::setprecision(17), p.coordinate, " in [", p.lower, ", ", p.upper, ") ");
    }
    if (!options.constraints.empty()) {
        settings["constraints"] = options.constraints.description();
    }
    if (!job.known.region_description.empty()) {
        settings["region"] = job.known.region_description;
    }
    if (job.known.region) {
        settings["region in full"] = region_numbers(*job.known.region);
    }
    for (const auto& [key, value] : job.pinned) {
        settings[key] = value;
    }
    return settings;
}

inline void require_same_settings(const std::string& folder, setting_list stored,
                                  setting_list given) {
    for (setting_list* settings : {&stored, &given}) { // what it means to leave these out
        settings->insert({{"--rank", "full"}, {"--exponent", "1"}, {"--noise", "gaussian"}});
    }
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
inline void require_same_density(const std::string& folder, sampler_engine& some,
                                 const sampler_state& state, double tolerance) {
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
