#pragma once

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

#include <cmath>
#include <functional>
#include <string>

namespace jeffreys {

/// About how many Jacobians each stage of `find_folds` takes.
struct fold_options {
    Index screening = 1000;  ///< To look for any fold.
    Index counting = 50'000; ///< To measure it, if there is one.
};

/// How much of a manifold the decoder covers more than once. A search can miss a repeat, and cannot
/// invent one, so the overlap errs low and the distinct share high.
struct manifold_folds {
    estimate overlap_share{};      ///< Of samples whose output a distant code gives too.
    estimate distinct_share{1, 0}; ///< The volume without repeats, over that with them.
    /// With repeats weighted out, in the span of the samples' axes. Empty without overlap, or with
    /// too few samples.
    vector widths{};
    vector width_errors{};
    Index samples = 0; ///< Whose outputs were fitted.
    matrix example{};  ///< Two codes with one output, if any were found.
};

namespace detail {

manifold_folds search_folds(const any_decoder& map, const any_region& area,
                            const samples_view& samples, const manifold_widths& widths,
                            const fold_options& options, const executor_view& runner,
                            const progress_function& progress);

} // namespace detail

/// Fits the outputs of samples from distant starts in the region. The Jacobian must have full rank.
template <sample_source Source, executor Executor = serial_executor,
          progress_callback Progress = no_progress>
manifold_folds find_folds(const any_decoder& map, const any_region& area, const Source& samples,
                          const manifold_widths& widths, const fold_options& options = {},
                          const Executor& runner = {}, Progress&& progress = {}) {
    return detail::search_folds(map, area, samples, widths, options, runner, std::ref(progress));
}

/// The log of the volume without repeats, from that with them.
inline estimate log_distinct_volume(const manifold_folds& folds, const estimate& log_total_volume) {
    const auto [share, error] = folds.distinct_share;
    return {log_total_volume.value + std::log(share),
            std::hypot(log_total_volume.error, error / share)};
}

/// The warning that a fold calls for; empty without overlap.
std::string describe_folds(const manifold_folds& folds);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/geometry/detail/folds.ipp>
#endif
