#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/checkpoint.hpp>
#include <jeffreys/io/npy.hpp>
#include <jeffreys/io/region_json.hpp>
#include <jeffreys/io/stored_chain.hpp>
#include <jeffreys/sampling/observers.hpp>
#include <jeffreys/statistics/diagnose.hpp>
#include <jeffreys/statistics/evidence.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>
#include <string>

namespace jeffreys {

/// How a run ended.
struct run_summary {
    verdict diagnosis;
    stop_reason stopped_by = stop_reason::none;
    nlohmann::json contents{}; ///< What summary.json holds.
};

namespace detail {

inline constexpr int summary_version = 1;

/// Each estimator's value and error, or the reason that it has none.
inline json evidence_json(const stored_chain& stored) {
    if (stored.betas().minCoeff() > 0) {
        return {};
    }
    json out;
    const auto attempt = [&](const std::string& name, estimate (*estimator)(const stored_chain&)) {
        try {
            const estimate found = estimator(stored);
            out[name] = {{"value", found.value}, {"error", found.error}};
        } catch (const input_error& refusal) {
            out[name] = {{"value", nullptr}, {"error", nullptr}, {"reason", refusal.what()}};
        }
    };
    attempt("stepping_stones", stepping_stone_evidence<stored_chain>);
    attempt("thermodynamic", thermodynamic_evidence<stored_chain>);
    return out;
}

/// Lags by parameters, from the latest steps, out to five autocorrelation times.
inline void write_autocorrelation(const std::filesystem::path& path, const stored_chain& stored,
                                  double longest_time) {
    const Index steps = std::min(stored.steps(), steps_in_memory(stored));
    const matrix points = stored.read_steps(stored.steps() - steps, steps);
    const auto lags =
        static_cast<Index>(std::min(std::max(5 * longest_time, 20.0), static_cast<double>(steps)));
    matrix table(lags, stored.dimension());
    for (Index i = 0; i < table.cols(); ++i) {
        table.col(i) = autocorrelation(series_of(points, i, stored.walkers())).head(lags);
    }
    write_npy(path, table);
}

/// The keys that any run has. Those of a manifold are null.
inline json describe_run(const std::filesystem::path& folder, const checkpoint& progress,
                         const stored_chain& stored, const verdict& found, stop_reason stopped_by) {
    const sampler_state& state = progress.state;
    json out{{"format_version", summary_version},
             {"converged", found.converged},
             {"reasons", found.reasons},
             {"min_ess", found.min_ess},
             {"max_rhat", found.max_rhat},
             {"stop_reason", to_string(stopped_by)},
             {"seconds", progress.seconds},
             {"evaluations", state.evaluations},
             {"failures", state.failures},
             {"divergences", state.divergences},
             {"move", progress.settings.at("move")},
             {"ladder", progress.settings.at("ladder")},
             {"seed", std::stoull(progress.settings.at("seed"))},
             {"walkers", state.walkers_per_rung()},
             {"temperatures", state.rungs()},
             {"warmup", state.plan.warmup},
             {"steps", state.sampling_steps()},
             {"thin", state.plan.thin},
             {"betas", json_list(state.betas)},
             {"acceptance", json_list(state.acceptance().row(0))},
             {"swap_rates", json_list(state.swap_rates())},
             {"round_trips", state.round_trips},
             {"log_evidence", evidence_json(stored)}};
    for (const char* key :
         {"autocorrelation_times", "region", "widths", "width_errors", "width_ratio",
          "width_ratio_error", "mean_log_volume", "mean_log_volume_error", "noise_floor_share"}) {
        out[key] = nullptr;
    }
    if (stored.steps() > 0) {
        const vector times = autocorrelation_times(stored);
        out["autocorrelation_times"] = json_list(times);
        write_autocorrelation(folder / "autocorrelation.npy", stored, times.maxCoeff());
    }
    return out;
}

} // namespace detail
} // namespace jeffreys
