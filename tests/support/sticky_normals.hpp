#pragma once

#include <jeffreys/core/point_set.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

#include <cmath>
#include <cstdint>

namespace testing {

/// Standard normal walkers that keep a share `memory` of their last step.
inline jeffreys::point_set sticky_normals(jeffreys::Index steps, jeffreys::Index walkers,
                                          jeffreys::Index dimension, double memory,
                                          std::uint64_t seed) {
    jeffreys::matrix points = jeffreys::random_stream(seed).normals(steps * walkers, dimension);
    for (jeffreys::Index i = walkers; i < points.rows(); ++i) {
        points.row(i) =
            memory * points.row(i - walkers) + std::sqrt(1 - memory * memory) * points.row(i);
    }
    return jeffreys::point_set(points, walkers);
}

} // namespace testing
