#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>
#include <jeffreys/statistics/principal_axes.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys {

using manifold_widths = principal_axes;

/// The principal axes and widths of the decoded samples, which are streamed and never held.
template <decoder Decoder, sample_source Source, executor Executor = serial_executor,
          progress_callback Progress = no_progress>
manifold_widths principal_widths(const Decoder& map, const Source& samples,
                                 const axes_options& options = {}, const Executor& runner = {},
                                 Progress&& progress = {}) {
    return find_principal_axes(
        samples, [&](const matrix_view& points) { return decode(map, points); }, options, runner,
        progress);
}

/// The same for points, one a row, in the order in which they were drawn.
template <decoder Decoder, executor Executor = serial_executor,
          progress_callback Progress = no_progress>
manifold_widths principal_widths(const Decoder& map, const matrix_view& points,
                                 const axes_options& options = {}, const Executor& runner = {},
                                 Progress&& progress = {}) {
    return principal_widths(map, detail::borrowed_rows{points}, options, runner, progress);
}

/// The root-mean-square distance from the samples' mean: that of the samples over that of `codes`,
/// both seen through `map`. Below 1, the data lie further out than the bulk of the manifold.
template <row_map Map, executor Executor = serial_executor>
    requires(!decoder<Map>)
double radius_ratio(const Map& map, const manifold_widths& widths, const matrix_view& codes,
                    const Executor& runner = {}) {
    detail::require(codes.rows() > 0, "the radius ratio needs at least one code");
    vector squares(codes.rows());
    detail::for_row_blocks(runner, codes.rows(), widths.mean.size(), [&](Index first, Index count) {
        const matrix outputs = map(codes.middleRows(first, count));
        detail::require(widths.mean.size() == outputs.cols(), "the widths are of ",
                        widths.mean.size(), " outputs, but the codes give ", outputs.cols());
        for (Index i = 0; i < count; ++i) {
            squares[first + i] = (outputs.row(i) - widths.mean.transpose()).squaredNorm();
        }
    });
    return widths.radius / std::sqrt(squares.mean());
}

template <decoder Decoder, executor Executor = serial_executor>
double radius_ratio(const Decoder& map, const manifold_widths& widths, const matrix_view& codes,
                    const Executor& runner = {}) {
    return radius_ratio([&](const matrix_view& points) { return decode(map, points); }, widths,
                        codes, runner);
}

} // namespace jeffreys
