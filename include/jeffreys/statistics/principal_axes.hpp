#pragma once

// Principal axes by subspace iteration with Nystrom's approximation (Halko, Martinsson and Tropp
// 2011, algorithms 4.4 and 5.5). The covariance is never formed and the samples are never held.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/point_set.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

#include <functional>
#include <optional>

namespace jeffreys {

/// The shape of a cloud. Errors are standard errors that allow for correlation along the steps.
struct principal_axes {
    vector mean;
    matrix axes;   ///< one a row, widest first, signed so that the largest entry is positive
    vector widths; ///< standard deviations along the axes
    vector width_errors;
    vector ranges; ///< the largest projection less the smallest
    /// exp(-slope) of log width against index, over as many widths as a sample has coordinates.
    /// Empty when there are fewer than two, or when one is 0. The error includes the bias of
    /// sorting.
    std::optional<estimate> ratio;
    double radius = 0; ///< the root-mean-square distance from the mean

    /// The coordinates of rows along the axes.
    matrix project(const matrix_view& rows) const;
};

struct axes_options {
    Index count = 0;     ///< of axes; 0 asks for as many as a sample has coordinates
    bool centred = true; ///< false measures from the origin, and gives a mean of 0
};

namespace detail {

principal_axes iterate_axes(const samples_view& samples, const row_function& map,
                            axes_options options, const executor_view& runner,
                            const progress_function& progress);

} // namespace detail

/// The principal axes of map(samples). A thinned set finds them roughly; passes over all samples,
/// usually two, then go on until one more would move no width by 1 part in 10,000.
/// It holds about 4 axes + 32 rows of outputs, and 16 MB of decoded samples a thread.
template <sample_source Source, row_map Map, executor Executor = serial_executor,
          progress_callback Progress = no_progress>
principal_axes find_principal_axes(const Source& samples, const Map& map,
                                   const axes_options& options = {}, const Executor& runner = {},
                                   Progress&& progress = {}) {
    return detail::iterate_axes(samples, std::cref(map), options, runner, std::ref(progress));
}

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/statistics/detail/principal_axes.ipp>
#endif
