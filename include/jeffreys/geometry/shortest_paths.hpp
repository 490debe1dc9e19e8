#pragma once

// Shortest paths between codes, for any decoder. docs/geometry/shortest-paths.md has the method.

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/any_decoder.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace jeffreys {

struct path_options {
    double tolerance = 1e-3; ///< Of a length, relative.
    /// The straight line, then the route through a neighbour graph, then lines bent at random.
    Index starts = 3;
    Index max_knots = 2000;
    /// Codes for the graph, one a row. Without any it takes draws from the region, if it is proper.
    matrix samples{};
    Index graph_size = 256; ///< The most samples that it uses.
    std::uint64_t seed = 0;
};

enum class path_verdict : std::uint8_t {
    settled,          ///< No path nearby is shorter by more than the tolerance.
    too_few_knots,    ///< At `max_knots`, chords still cut the path's corners.
    still_shortening, ///< The iterations ran out.
    model_failure,    ///< The decoder throws, gives NaN or jumps, on the path or next to it.
    beaten,           ///< Of a matrix: the way through a third point is shorter.
};

/// The cause and the mend, in a few words.
std::string to_string(path_verdict verdict);

/// Straight pieces in the codes, which lie inside the region.
struct shortest_path {
    matrix knots;   ///< One a row, with both ends.
    vector lengths; ///< Along the manifold, from the first knot to each. NaN if no path was found.
    path_verdict verdict = path_verdict::settled;
    double error = 0; ///< The length less a lower bound for paths nearby. Infinite without one.
    bool meets_wall = false; ///< Between its ends, so that a larger region may hold a shorter one.

    double length() const { return lengths[lengths.size() - 1]; }
    bool settled() const { return verdict == path_verdict::settled; }

    /// `count` codes at equal distances along the path.
    matrix evenly_spaced(Index count) const;

    /// The knots, and codes between them to make `count` or more. They are still the same path.
    matrix padded(Index count) const;
};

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
