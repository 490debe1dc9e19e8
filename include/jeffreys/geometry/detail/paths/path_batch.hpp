#pragma once

// What the calls that find many paths share.

#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/geometry/detail/paths/neighbour_graph.hpp>
#include <jeffreys/geometry/detail/paths/path_search.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <optional>
#include <vector>

namespace jeffreys::detail {

inline void require_path_tolerance(double tolerance) {
    require(tolerance >= 1e-8 && tolerance <= 0.5, "the tolerance of a length is ", tolerance,
            "; give 1e-8 to 0.5");
}

class path_batch {
public:
    path_batch(const any_decoder& map, const any_region& area, const path_options& options,
               const executor_view& runner, const progress_function& progress)
        : limits(area), map_(map), area_(area), options_(options), runner_(runner),
          progress_(progress), workers_(static_cast<std::size_t>(runner.workers())) {
        require(area.dimension() == map.input_size(), "the region has ", area.dimension(),
                " dimensions, but the decoder takes ", map.input_size(), " inputs");
        require_path_tolerance(options.tolerance);
        require(options.starts >= 1, "a path has ", options.starts, " starts; give 1 or more");
        require(options.max_knots >= 3 && options.max_knots <= 100'000, "a path may have ",
                options.max_knots, " knots; give 3 to 100000");
        require(options.graph_size >= 0 && options.graph_size <= 100'000, "the graph has ",
                options.graph_size, " samples; give 0 to 100000");
        if (options.samples.size() > 0) {
            require_inputs(map, options.samples.cols());
        }
    }

    walls limits;

    /// `what` names the rows in a message.
    void require_inside(const matrix_view& points, const char* what) const {
        require_inputs(map_, points.cols());
        for (Index i = 0; i < points.rows(); ++i) {
            require(points.row(i).allFinite() && area_(points.row(i)) > -infinity, "row ", i,
                    " of ", what, " is not finite, or lies outside the region (",
                    area_.description(), "); remove it, or give a larger region");
        }
    }

    /// Calls task(i, the worker's chords) for each i < count.
    void for_each(Index count, const std::function<void(Index, chords&)>& task, bool shown = true) {
        const bool reports = shown && progress_;
        const Index round = !reports ? count : runner_.workers() > 1 ? 8 * runner_.workers() : 1;
        for (Index first = 0; first < count; first += round) {
            if (reports) {
                progress_(first, count);
            }
            runner_.run(std::min(round, count - first), [&](Index i, Index worker) {
                std::optional<chords>& own = workers_.begin()[worker];
                task(first + i, own ? *own : own.emplace(map_));
            });
        }
        if (reports) {
            progress_(count, count);
        }
    }

    /// The graph is empty if the options want none, or there is nothing to make it from.
    neighbour_graph connected_graph() {
        neighbour_graph graph(area_, options_.samples,
                              options_.starts > 1 ? options_.graph_size : 0, options_.seed);
        const auto connect = [&](Index node, chords& map) {
            map.reset();
            graph.connect(map, node);
        };
        for_each(graph.size(), connect, false);
        graph.make_symmetric();
        return graph;
    }

    shortest_path between(chords& map, const neighbour_graph& graph, const vector& from,
                          const vector& to) const {
        const matrix line = straight_line(from, to, 1);
        if (from == to && output_or_nan(map_, from).allFinite()) {
            return {line, vector::Zero(2)};
        }
        path_search search(map, limits, options_, line);
        search.add(line);
        const vector reach = search.reach();
        Index starts = 1;
        if (graph.size() > 0) {
            if (const matrix route = graph.route(map, from, to); route.size() > 0) {
                search.add(route);
                ++starts;
            }
        }
        random_stream random(options_.seed, 2);
        for (; starts < options_.starts; ++starts) {
            search.add(bent_line(map, from, to, reach, random));
        }
        return search.finish();
    }

private:
    // An arch that is a little longer than the line, whatever the units.
    matrix bent_line(chords& map, const vector& from, const vector& to, const vector& reach,
                     random_stream& random) const {
        constexpr Index pieces = 8;
        const matrix line = straight_line(from, to, pieces);
        const double longest = 1.25 * map.lengths(line).sum();
        vector bulge = random.normals(from.size(), 1).normalized();
        bulge = 0.5 * bulge.cwiseProduct(reach.size() > 0
                                             ? reach
                                             : vector::Constant(from.size(), (to - from).norm()));
        matrix knots = line;
        for (int halvings = 0; halvings < 40; ++halvings, bulge /= 2) {
            for (Index i = 1; i < pieces; ++i) {
                const double height = std::sin(std::numbers::pi * static_cast<double>(i) / pieces);
                knots.row(i) = limits.step(line.row(i), height * bulge, nullptr);
            }
            if (std::isnan(longest) || map.lengths(knots).sum() <= longest) {
                break;
            }
        }
        return knots;
    }

    const any_decoder& map_;
    const any_region& area_;
    const path_options& options_;
    const executor_view& runner_;
    const progress_function& progress_;
    std::vector<std::optional<chords>> workers_;
};

} // namespace jeffreys::detail
