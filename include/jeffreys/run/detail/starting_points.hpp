#pragma once

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/density/check_volume.hpp>
#include <jeffreys/geometry/detail/region_draws.hpp>
#include <jeffreys/io/npy.hpp>
#include <jeffreys/run/detail/known_model.hpp>
#include <jeffreys/run/detail/point_file.hpp>
#include <jeffreys/run/job_monitor.hpp>
#include <jeffreys/sampling/start.hpp>

#include <numeric>
#include <set>
#include <variant>

namespace jeffreys::detail {

/// The points that the caller gave, if any.
struct given_points {
    given_points(const std::variant<matrix, std::filesystem::path>& start, Index dimension) {
        if (const auto* path = std::get_if<std::filesystem::path>(&start)) {
            npy_array stored = read_npy(*path);
            name = path->string();
            points = std::move(stored.values);
            check_points(points, name, stored.shape, dimension);
            require(points.rows() > 0, name, " has no rows; give one point a row");
        } else if (std::get<matrix>(start).size() > 0) {
            points = std::get<matrix>(start);
            check_points(points, name, {points.rows(), points.cols()}, dimension);
        }
    }

    std::string name = "the start";
    matrix points;
};

/// Chooses where walkers start.
struct start_finder {
    const any_decoder& map;
    const any_region& area;
    std::uint64_t seed;
    on_failure failures;

    /// A set with one row for each walker is taken as it is.
    matrix from_given(const given_points& given, Index walkers, Index rungs,
                      const job_monitor& monitor) const {
        const matrix& points = given.points;
        explain_no_volume(points);
        if (points.rows() == walkers || points.rows() == walkers * rungs) {
            return points;
        }
        matrix start = usable(points, walkers * rungs);
        require(start.rows() >= walkers, given.name, " has ", start.rows(),
                " different points of positive density in the region (", area.description(),
                "), for ", walkers, " walkers; give more, or change the region or --walkers");
        Index outside = 0;
        for (Index i = 0; i < points.rows(); ++i) {
            outside += area(points.row(i)) == -infinity ? 1 : 0;
        }
        say(monitor.notices, "Starting from ", start.rows(), " of the ", points.rows(), " rows of ",
            given.name, "; ", outside, " lie outside the region.");
        return start;
    }

    /// Codes, and where there are too few, points drawn from the region.
    matrix from_codes(const matrix& codes, Index count) const {
        matrix start = codes.size() > 0 ? usable(codes, count) : matrix(0, area.dimension());
        if (const Index missing = count - start.rows(); missing > 0) {
            const matrix draws = draw_start(area, std::min(50 * missing, missing + 10'000), seed);
            const matrix more = usable(draws, missing);
            if (start.rows() + more.rows() == 0) {
                explain_no_volume(draws);
            }
            require(more.rows() == missing, "the Jacobian has full rank at only ", more.rows(),
                    " of ", draws.rows(),
                    " points drawn from the region; give --start, or another region");
            start.conservativeResize(count, Eigen::NoChange);
            start.bottomRows(missing) = more;
        }
        explain_no_volume(start);
        return start;
    }

private:
    void explain_no_volume(const matrix& points) const {
        with_network(map, [&](const auto& net) {
            check_volume(net, area, points.topRows(std::min<Index>(points.rows(), 256)));
        });
    }

    /// Up to `count` different candidates of positive density, chosen at random. Unless failures
    /// are rejected, one that fails is kept, and the sampler then reports it.
    matrix usable(const matrix& candidates, Index count) const {
        std::vector<Index> order(candidates.rows());
        std::iota(order.begin(), order.end(), 0);
        random_stream(seed, ~std::uint64_t{1}).shuffle(order);
        any_density volume = map.volume_kernel();
        term_values found{vector(1), matrix(1, 0), matrix(1, 0)};
        matrix chosen(count, candidates.cols());
        std::set<std::vector<double>> seen;
        Index kept = 0;
        for (auto row = order.begin(); row != order.end() && kept < count; ++row) {
            const auto point = candidates.row(*row);
            if (area(point) > -infinity &&
                seen.emplace(point.data(), point.data() + point.size()).second) {
                const Index only = 0;
                worker_of(volume).prepare(point);
                worker_of(volume).evaluate(point, {&only, 1}, found);
                const bool failed = !(found.values[0] < infinity);
                chosen.row(kept) = point;
                kept += (failed ? failures == on_failure::stop ||
                                      worker_of(volume).failure.machine_fault
                                : found.values[0] > -infinity)
                            ? 1
                            : 0;
            }
        }
        return chosen.topRows(kept);
    }
};

/// Moves every fourth walker of the coldest rung to a draw from the region, chosen in proportion to
/// its volume, so that some start where no code lies. In many dimensions even the best draws may be
/// far below the bulk, and would only strand a walker: those are passed over.
inline void start_some_at_draws(matrix& start, Index walkers, const measured_points& draws,
                                const region_draws& source, std::uint64_t seed) {
    const Eigen::ArrayXd weights = (draws.log_volumes.array() - draws.log_volumes.maxCoeff()).exp();
    const bool representative = weights.sum() * weights.sum() >= 20 * weights.square().sum();
    const double lowest =
        representative ? -infinity : source.log_volumes(start.topRows(walkers)).minCoeff();
    random_stream random(seed, ~std::uint64_t{2});
    vector keys = draws.log_volumes; // with Gumbel noise, the largest are such a choice
    for (double& key : keys) {
        key -= std::log(random.exponential());
    }
    const std::vector<Index> order = descending_order(keys);
    for (Index i = 0; i < std::min(walkers / 4, keys.size()); ++i) {
        if (draws.log_volumes[order[i]] > lowest) {
            start.row(4 * i + 3) = draws.points.row(order[i]);
        }
    }
}

} // namespace jeffreys::detail
