#pragma once

#include <jeffreys/geometry/boundary_distance.hpp>
#include <jeffreys/geometry/detail/paths/path_batch.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace jeffreys {
namespace detail {

/// The least move, in a constant metric g, from x to a round wall. It is -(g - m form)^-1 m n / 2
/// with n the inward normal at x, for the m that reaches the wall while that matrix is definite.
inline vector move_to_round_wall(const wall& limit, const vector& x, const matrix& metric) {
    const Index d = x.size();
    vector pull = -limit.inward(x) / 2;
    for (Index c = 0; c < d; ++c) { // breaks a tie, as at the centre
        pull[c] += 1e-6 * std::sqrt(limit.form(c, c)) * std::cos(static_cast<double>(c));
    }
    double low = 0;
    double high = infinity;
    for (Index c = 0; c < d; ++c) {
        high = std::min(high, metric(c, c) / limit.form(c, c));
    }
    vector move = pull.cwiseQuotient(limit.form.diagonal());
    for (int step = 0; step < 70; ++step) {
        const double m = low == 0 ? high / 4 : (low + high) / 2;
        block_tridiagonal shifted{matrix::Zero(d, 2 * d)};
        shifted.bands.leftCols(d) = metric - m * limit.form;
        vector trial = m * pull;
        const bool definite = shifted.factor();
        shifted.solve(trial.data());
        if (definite && limit.slack(x + trial) > 0) {
            low = m;
            move = trial;
        } else {
            high = m;
        }
    }
    const double bend = move.dot(limit.form.lazyProduct(move));
    const double half = limit.inward(x).dot(move) / 2;
    return limit.slack(x) / (std::sqrt(half * half + bend * limit.slack(x)) - half) * move;
}

struct wall_exit {
    const wall* limit;
    vector end;
    double square; ///< Of the distance.
};

/// Where straight lines from x meet each wall soonest in the metric at x, with the nearest first.
inline std::vector<wall_exit> nearest_exits(const any_decoder& map, const walls& limits,
                                            const vector& x) {
    const Index d = x.size();
    const matrix jacobian = linearize_or_nan(map, x).jacobian;
    matrix metric = multiply(matrix(jacobian.transpose()), jacobian);
    double scale = 0; // the squared length of the widest axis
    for (Index c = 0; c < d; ++c) {
        const double width = limits.widths[c];
        scale = std::max(scale, width < infinity ? metric(c, c) * width * width : 0);
    }
    if (!metric.allFinite()) {
        metric.setZero();
    }
    for (Index c = 0; c < d; ++c) {
        const double floor = 1e-12 * (metric(c, c) + scale / std::pow(limits.widths[c], 2));
        metric(c, c) += floor > 0 ? floor : 1;
    }
    block_tridiagonal factored{matrix::Zero(d, 2 * d)};
    factored.bands.leftCols(d) = metric;
    factored.factor();

    std::vector<wall_exit> exits;
    for (const wall& limit : limits.all) {
        vector move = -limit.inward(x);
        if (limit.is_round()) {
            move = move_to_round_wall(limit, x, metric);
        } else {
            factored.solve(move.data());
            move *= limit.slack(x) / std::abs(move[limit.axis]);
        }
        vector end = limits.step(x, move, &limit);
        if (!std::isfinite(limits.barrier(end, &limit))) { // where a face meets a round wall
            end = x + move;
            limit.set_slack(end, 0);
        }
        move = end - x;
        const double square = move.dot(metric.lazyProduct(move));
        if (std::isfinite(square + limits.barrier(end, &limit))) {
            exits.push_back({&limit, std::move(end), square});
        }
    }
    std::ranges::stable_sort(exits, {}, &wall_exit::square);
    return exits;
}

} // namespace detail

JEFFREYS_INLINE std::vector<shortest_path>
paths_to_boundary(const any_decoder& map, const any_region& area, const matrix_view& points,
                  const path_options& options, const executor_view& runner,
                  const detail::progress_function& progress) {
    detail::path_batch batch(map, area, options, runner, progress);
    detail::require_inputs(map, points.cols());
    detail::require(points.allFinite(), "the distance to the boundary needs finite points");
    detail::require(!batch.limits.all.empty(), "the region (", area.description(),
                    ") has no wall to measure a distance to; give a box or a ball");
    std::vector<shortest_path> paths(static_cast<std::size_t>(points.rows()));
    batch.for_each(points.rows(), [&](Index i, detail::chords& own) {
        const vector x = points.row(i);
        if (!std::isfinite(batch.limits.barrier(x, nullptr))) {
            paths.begin()[i] = {detail::straight_line(x, x, 1), vector::Zero(2)};
            return;
        }
        auto exits = detail::nearest_exits(map, batch.limits, x);
        if (exits.empty()) { // the decoder fails here
            paths.begin()[i] = {detail::straight_line(x, x, 1), vector{{0, detail::not_a_number}}};
            paths.begin()[i].verdict = path_verdict::model_failure;
            paths.begin()[i].error = infinity;
            return;
        }
        exits.resize(std::min(std::ssize(exits), options.starts));
        detail::path_search search(own, batch.limits, options,
                                   detail::straight_line(x, exits[0].end, 1));
        for (const detail::wall_exit& exit : exits) {
            search.add(detail::straight_line(x, exit.end, 1), exit.limit);
        }
        paths.begin()[i] = search.finish();
    });
    return paths;
}

} // namespace jeffreys
