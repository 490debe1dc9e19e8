#pragma once

// What a run says of the directions that data resolve, and of the models that they tell apart.

#include <jeffreys/geometry/model_count.hpp>
#include <jeffreys/run/detail/run_job.hpp>
#include <jeffreys/run/job_monitor.hpp>

#include <cmath>
#include <optional>

namespace jeffreys::detail {

/// Thin directions are no fault in a manifold, so only a posterior's go among the warnings.
inline void measure_resolution(sample_summary& found, const run_job& job, const any_chain& samples,
                               const std::optional<manifold_widths>& widths) {
    if (job.resolve_posterior) {
        found.resolution = job.resolve_posterior(samples);
        if (found.resolution && found.resolution->complete()) {
            say(job.options.notices, found.resolution->statement());
        } else if (found.resolution) {
            found.warnings.push_back(found.resolution->warning());
            say(job.options.notices, "warning: ", found.warnings.back());
        }
    } else if (job.manifold && widths && job.manifold->exponent == 1) {
        found.resolution = job.manifold->resolve(samples, *widths);
        if (std::isfinite(found.log_total_volume.value) &&
            found.resolution->directions == samples.dimension()) {
            const estimate once = found.folds
                                      ? log_distinct_volume(*found.folds, found.log_total_volume)
                                      : found.log_total_volume;
            if (std::isfinite(once.value)) { // a fold that was not measured leaves no count
                found.models = distinguishable_models(once, *found.resolution, widths->widths);
                if (found.noise_floor_share > 0.01) {
                    found.models->warning =
                        "The count of distinguishable models and the description length cannot be "
                        "trusted: samples at the noise floor make the volume too large.";
                }
            }
        }
    }
}

} // namespace jeffreys::detail
