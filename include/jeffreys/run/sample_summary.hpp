#pragma once

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/density/volume_options.hpp>
#include <jeffreys/geometry/folds.hpp>
#include <jeffreys/geometry/headline.hpp>
#include <jeffreys/geometry/model_count.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/run/model_record.hpp>
#include <jeffreys/sampling/any_chain.hpp>
#include <jeffreys/sampling/observers.hpp>
#include <jeffreys/statistics/verdict.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jeffreys {

/// What a run found; `summary.json` is written from it. A number that does not exist is NaN.
struct sample_summary {
    static constexpr estimate unknown{detail::not_a_number, detail::not_a_number};

    jeffreys::verdict verdict;
    stop_reason stopped_by = stop_reason::none;
    std::vector<std::string> warnings; ///< About the model and the data.

    std::string move;
    std::string ladder;
    std::uint64_t seed = 0;
    Index walkers = 0;
    run_plan plan; ///< Its steps are those done.
    std::vector<std::string> parameter_names;
    std::vector<std::string> blob_names;
    std::string region_description;   ///< Empty if the reference has none.
    std::optional<any_region> region; ///< Empty unless it is one of the library's.

    // Totals across resumes.
    double seconds = 0;
    Index evaluations = 0;
    Index failures = 0;
    Index divergences = 0;
    Index round_trips = 0;

    vector betas;
    vector acceptance; ///< Of each walker of the coldest rung.
    vector swap_rates;
    vector autocorrelation_times; ///< In kept steps.

    /// Both need a ladder that ends at beta 0.
    struct evidence {
        estimate log_value = unknown;
        std::string reason; ///< Why there is no value.
    };
    std::optional<evidence> stepping_stones;
    std::optional<evidence> thermodynamic;

    /// Of a manifold at the exponent 1, or of a posterior under a Jeffreys prior.
    std::optional<jeffreys::resolution> resolution;
    std::optional<model_count> models; ///< Of such a manifold, at full rank and with its volume.

    // Of a manifold.
    vector widths;
    vector width_errors;
    estimate width_ratio = unknown;
    estimate mean_log_volume = unknown;
    estimate log_total_volume = unknown;
    double radius_ratio = detail::not_a_number; ///< Needs codes.
    double noise_floor_share = detail::not_a_number;
    std::optional<manifold_headline> shape;
    std::optional<manifold_folds> folds; ///< Needs the full rank.

    // Of `sample_manifold`.
    std::optional<volume_options> volume; ///< With the rank that was sampled.
    model_record model;
};

struct manifold_run {
    sample_summary summary;
    any_chain chain;
    std::optional<manifold_widths> widths; ///< With their axes. Empty with fewer than two samples.
};

} // namespace jeffreys
