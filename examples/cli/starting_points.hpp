#pragma once

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/density/check_volume.hpp>
#include <jeffreys/io/npy.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/sampling/start.hpp>

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <numeric>
#include <set>
#include <string>
#include <vector>

namespace cli {

inline jeffreys::matrix read_start(const std::string& path, jeffreys::Index dimension) {
    const jeffreys::npy_array points = jeffreys::read_npy(path);
    jeffreys::detail::require(points.values.cols() == dimension && points.values.rows() > 0, path,
                              " has the shape ", jeffreys::detail::shape_text(points.shape),
                              ", but the decoder takes ", dimension,
                              " inputs; give one point a row");
    jeffreys::detail::require(points.values.allFinite(), path,
                              " has a NaN or an infinity; remove it");
    return points.values;
}

/// Up to `count` different candidates of positive density, chosen at random.
inline jeffreys::matrix usable_points(const jeffreys::network<float>& decoder,
                                      const jeffreys::any_region& region,
                                      const jeffreys::matrix& candidates, jeffreys::Index count,
                                      std::uint64_t seed) {
    using jeffreys::Index;
    std::vector<Index> order(candidates.rows());
    std::iota(order.begin(), order.end(), 0);
    jeffreys::random_stream(seed, ~std::uint64_t{1}).shuffle(order);
    auto volume = decoder.volume_kernel();
    jeffreys::vector value(1);
    jeffreys::matrix chosen(count, candidates.cols());
    std::set<std::vector<double>> seen;
    Index found = 0;
    for (auto row = order.begin(); row != order.end() && found < count; ++row) {
        const auto point = candidates.row(*row);
        if (region(point) == -jeffreys::infinity ||
            !seen.emplace(point.begin(), point.end()).second) {
            continue;
        }
        volume.values(point, value);
        if (value[0] > -jeffreys::infinity) {
            chosen.row(found++) = point;
        }
    }
    return chosen.topRows(found);
}

/// Rows of --start. A file with one row for each walker is taken as it is.
inline jeffreys::matrix given_start(const jeffreys::network<float>& decoder,
                                    const jeffreys::any_region& region, const std::string& path,
                                    const jeffreys::matrix& points, jeffreys::Index walkers,
                                    jeffreys::Index rungs, std::uint64_t seed) {
    jeffreys::check_volume(decoder, region,
                           points.topRows(std::min<jeffreys::Index>(points.rows(), 256)));
    if (points.rows() == walkers || points.rows() == walkers * rungs) {
        return points;
    }
    jeffreys::matrix start = usable_points(decoder, region, points, walkers * rungs, seed);
    jeffreys::detail::require(start.rows() >= walkers, path, " has ", start.rows(),
                              " different points of positive density in the region (",
                              region.description(), "), for ", walkers,
                              " walkers; give more, or change the region or --walkers");
    jeffreys::Index outside = 0;
    for (const auto point : points.rowwise()) {
        outside += region(point) == -jeffreys::infinity ? 1 : 0;
    }
    std::cerr << "Starting from " << start.rows() << " of the " << points.rows() << " rows of "
              << path << "; " << outside << " lie outside the region.\n";
    return start;
}

/// Codes, and where there are too few, points drawn from the region.
inline jeffreys::matrix default_start(const jeffreys::network<float>& decoder,
                                      const jeffreys::any_region& region,
                                      const jeffreys::matrix& codes, jeffreys::Index count,
                                      std::uint64_t seed) {
    jeffreys::matrix start(0, region.dimension());
    if (codes.size() > 0) {
        start = usable_points(decoder, region, codes, count, seed);
    }
    const jeffreys::Index missing = count - start.rows();
    if (missing > 0) {
        const jeffreys::matrix draws =
            jeffreys::draw_start(region, std::min(50 * missing, missing + 10'000), seed);
        const jeffreys::matrix more = usable_points(decoder, region, draws, missing, seed);
        if (start.rows() + more.rows() == 0) {
            jeffreys::check_volume(decoder, region,
                                   draws.topRows(std::min<jeffreys::Index>(draws.rows(), 256)));
        }
        jeffreys::detail::require(more.rows() == missing, "the Jacobian has full rank at only ",
                                  more.rows(), " of ", draws.rows(),
                                  " points drawn from the region; give --start, or another region");
        start.conservativeResize(count, Eigen::NoChange);
        start.bottomRows(missing) = more;
    }
    jeffreys::check_volume(decoder, region, start.topRows(std::min<jeffreys::Index>(count, 256)));
    return start;
}

} // namespace cli
