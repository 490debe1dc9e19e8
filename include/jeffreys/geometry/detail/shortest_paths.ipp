#pragma once

#include <jeffreys/core/detail/memory_limit.hpp>
#include <jeffreys/geometry/detail/paths/path_batch.hpp>
#include <jeffreys/geometry/shortest_paths.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace jeffreys {

JEFFREYS_INLINE std::vector<shortest_path>
shortest_paths(const any_decoder& map, const any_region& area, const matrix_view& from,
               const matrix_view& to, const path_options& options, const executor_view& runner,
               const detail::progress_function& progress) {
    detail::path_batch batch(map, area, options, runner, progress);
    detail::require(from.rows() == to.rows(), "there are ", from.rows(), " starts and ", to.rows(),
                    " ends; give one of each for a path");
    batch.require_inside(from, "the starts");
    batch.require_inside(to, "the ends");
    std::vector<shortest_path> paths(static_cast<std::size_t>(from.rows()));
    if (!paths.empty()) {
        const detail::neighbour_graph graph = batch.connected_graph();
        batch.for_each(from.rows(), [&](Index i, detail::chords& own) {
            paths.begin()[i] = batch.between(own, graph, from.row(i), to.row(i));
        });
    }
    return paths;
}

namespace detail {

/// The distances between points, with an outline of each path from which to try another pair again.
class distance_table {
public:
    static constexpr Index outline_knots = 17;

    explicit distance_table(Index count)
        : found{matrix::Zero(count, count), matrix::Zero(count, count),
                std::vector(static_cast<std::size_t>(count * count), path_verdict::settled)} {
        for (Index i = 0; i < count; ++i) {
            for (Index j = 0; j < i; ++j) {
                pairs.push_back({i, j});
            }
        }
    }

    struct pair {
        Index from;
        Index to; ///< The lesser.
        matrix outline{};
        bool meets_wall = false;
    };

    path_distances found;
    std::vector<pair> pairs;

    void record(pair& ends, const shortest_path& path) {
        found.lengths(ends.from, ends.to) = found.lengths(ends.to, ends.from) = path.length();
        judge(ends, path.verdict, path.error);
        ends.outline = path.evenly_spaced(outline_knots);
        ends.meets_wall = path.meets_wall;
    }

    void judge(const pair& ends, path_verdict verdict, double error) {
        found.errors(ends.from, ends.to) = found.errors(ends.to, ends.from) = error;
        found.verdicts.begin()[ends.from * found.lengths.cols() + ends.to] = verdict;
        found.verdicts.begin()[ends.to * found.lengths.cols() + ends.from] = verdict;
    }

    /// Each pair that the way through a third point beats by this share, with that way.
    std::vector<std::pair<pair*, matrix>> shortcuts(double share) {
        std::vector<std::pair<pair*, matrix>> ways;
        for (pair& ends : pairs) {
            interruption_point();
            const double direct = found.lengths(ends.from, ends.to);
            std::pair<double, Index> best{std::isnan(direct) ? infinity : (1 - share) * direct, -1};
            for (Index k = 0; k < found.lengths.cols(); ++k) {
                const double length = found.lengths(ends.from, k) + found.lengths(ends.to, k);
                best = length < best.first ? std::pair(length, k) : best;
            }
            if (best.second >= 0) {
                matrix way(2 * outline_knots - 1, ends.outline.cols());
                way.topRows(outline_knots) = outline(ends.from, best.second);
                way.bottomRows(outline_knots) = outline(best.second, ends.to);
                ways.emplace_back(&ends, std::move(way));
            }
        }
        return ways;
    }

private:
    matrix outline(Index from, Index to) const {
        return from < to ? matrix(outline(to, from).colwise().reverse())
                         : pairs.begin()[from * (from - 1) / 2 + to].outline;
    }
};

} // namespace detail

JEFFREYS_INLINE path_distances pairwise_distances(const any_decoder& map, const any_region& area,
                                                  const matrix_view& points,
                                                  const path_options& options,
                                                  const executor_view& runner,
                                                  const detail::progress_function& progress) {
    detail::path_batch batch(map, area, options, runner, progress);
    batch.require_inside(points, "the points");
    const auto count = static_cast<double>(points.rows());
    const double bytes =
        count * count *
        static_cast<double>(50 + 4 * detail::distance_table::outline_knots * points.cols());
    detail::require(bytes < detail::memory_limit(runner.workers()), "all pairs of ", points.rows(),
                    " points need ", bytes / 1e9,
                    " GB, which is more than there is; give fewer points");
    detail::distance_table table(points.rows());
    const detail::neighbour_graph graph = batch.connected_graph();
    batch.for_each(std::ssize(table.pairs), [&](Index i, detail::chords& own) {
        auto& ends = table.pairs.begin()[i];
        table.record(ends, batch.between(own, graph, points.row(ends.from), points.row(ends.to)));
    });
    auto ways = table.shortcuts(options.tolerance);
    for (int round = 0; round < 3 && !ways.empty(); ++round) {
        batch.for_each(std::ssize(ways), [&](Index i, detail::chords& own) {
            const auto& [ends, way] = ways.begin()[i];
            detail::path_search search(own, batch.limits, options, way);
            search.add(way);
            const shortest_path path = search.finish();
            if (std::isfinite(path.length()) &&
                !(path.length() >= table.found.lengths(ends->from, ends->to))) {
                table.record(*ends, path);
            }
        });
        ways = table.shortcuts(options.tolerance);
    }
    for (const auto& way : ways) {
        table.judge(*way.first, path_verdict::beaten, infinity);
    }
    table.found.meeting_wall =
        std::ranges::count(table.pairs, true, &detail::distance_table::pair::meets_wall);
    return std::move(table.found);
}

JEFFREYS_INLINE shortest_path measure_path(const any_decoder& map, const matrix_view& knots,
                                           double tolerance) {
    detail::require_inputs(map, knots.cols());
    detail::require(knots.rows() >= 2 && knots.allFinite(),
                    "a path needs two or more finite knots, one a row");
    detail::require_path_tolerance(tolerance);
    detail::chords own(map);
    own.begin(knots);
    return detail::measured(own, knots, tolerance, 100'000);
}

} // namespace jeffreys
