#pragma once

// A run's folds and its headline, for a small part of what its chain took.

#include <jeffreys/geometry/folds.hpp>
#include <jeffreys/geometry/headline.hpp>
#include <jeffreys/run/detail/run_job.hpp>
#include <jeffreys/run/job_monitor.hpp>

namespace jeffreys::detail {

/// Widths and volumes without repeats are those of the plain volume.
inline void keep_plain_only(manifold_folds& folds, double exponent) {
    if (exponent != 1) {
        folds.distinct_share = sample_summary::unknown;
        folds.widths = folds.width_errors = vector();
    }
}

/// Paths go the long way round a fold, so with much overlap they say nothing of the shape.
inline bool hides_detour(const std::optional<manifold_folds>& folds) {
    return folds && folds->overlap_share.value > 0.1;
}

/// Neither fits nor paths know of coordinates that wrap or are constrained.
inline bool has_plain_coordinates(const sampler_options& sampling) {
    return sampling.periods.empty() && sampling.constraints.empty();
}

inline void measure_shape(sample_summary& found, const run_job& job, const manifold_view& manifold,
                          const any_chain& samples, const manifold_widths& widths) {
    const Index dimension = manifold.map.input_size();
    const Index work = samples.state.evaluations / (manifold.kept ? costly_shape_discount : 1);
    const Index cheap = manifold.cheap_jacobians;
    const bool plain_coordinates = has_plain_coordinates(job.sampler.options());
    const any_region area = found.region.value_or(unbounded(dimension));
    if (plain_coordinates && found.region && widths.widths.size() == dimension) {
        // A fit's Jacobian, in double, costs some four log volumes of a kernel.
        const fold_options effort{
            .screening = std::clamp<Index>(std::max(work / 256, std::min<Index>(cheap / 64, 256)),
                                           24, fold_options{}.screening),
            .counting = std::max({work / (cheap > 0 ? 16 : 4), cheap, Index{1}})};
        found.folds =
            search_folds(manifold.map, area, samples, widths, effort, job.runner, job.measuring);
        keep_plain_only(*found.folds, manifold.exponent);
        if (const std::string warning = describe_folds(*found.folds); !warning.empty()) {
            say(job.options.notices, "warning: ", warning);
            found.warnings.push_back(warning);
        }
    }
    const bool has_paths = plain_coordinates && !hides_detour(found.folds);
    const Index pairs = std::clamp<Index>(std::max(work / 2048, cheap / 8), 12, 64);
    // A shortest path takes some hundreds of log volumes. Fewer than four would show too little.
    const Index paths = found.region ? std::min<Index>(std::max(work / 8192, cheap / 64), 8) : 0;
    found.shape = find_headline(manifold.map, area, samples, widths,
                                {.rank = manifold.rank,
                                 .pairs = has_paths ? pairs : 0,
                                 .shortened = paths < 4 ? 0 : paths,
                                 .max_knots = cheap > 4096 ? 512 : 128},
                                job.runner);
}

} // namespace jeffreys::detail
