#pragma once

// Shortest paths between codes, for any decoder. docs/geometry/shortest-paths.md has the method.

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/found_path.hpp>
#include <jeffreys/geometry/path_options.hpp>
#include <jeffreys/model/any_decoder.hpp>

#include <vector>

namespace jeffreys {

/// The shortest path found from each row of `from` to that row of `to`. Only the region's walls
/// count, not its weight. A path depends neither on the other pairs nor on the threads.
std::vector<shortest_path> shortest_paths(const any_decoder& map, const any_region& area,
                                          const matrix_view& from, const matrix_view& to,
                                          const path_options& options = {},
                                          const executor_view& runner = serial_executor{},
                                          const detail::progress_function& progress = {});

struct path_distances {
    matrix lengths; ///< Symmetric.
    matrix errors;
    std::vector<path_verdict> verdicts; ///< Row by row.
    Index meeting_wall = 0;             ///< How many pairs' paths do.

    path_verdict verdict(Index i, Index j) const {
        return verdicts.begin()[i * lengths.cols() + j];
    }
};

/// The lengths between all rows of `points`. A pair that the way through a third point beats is
/// tried again from there.
path_distances pairwise_distances(const any_decoder& map, const any_region& area,
                                  const matrix_view& points, const path_options& options = {},
                                  const executor_view& runner = serial_executor{},
                                  const detail::progress_function& progress = {});

/// The given path as it is, with more knots, measured to this relative tolerance.
shortest_path measure_path(const any_decoder& map, const matrix_view& knots,
                           double tolerance = path_options{}.tolerance);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/geometry/detail/shortest_paths.ipp>
#endif
