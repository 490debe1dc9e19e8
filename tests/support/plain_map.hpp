#pragma once

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/point_set.hpp>

#include <functional>

namespace testing {

/// Any function as a decoder of one type, so that many cost little to compile. Its Jacobian is by
/// differences, with steps in proportion to the coordinates.
struct plain_map {
    jeffreys::Index inputs;
    jeffreys::Index size;
    std::function<jeffreys::vector(const jeffreys::vector&)> function;

    jeffreys::Index input_size() const { return inputs; }
    jeffreys::Index output_size() const { return size; }
    jeffreys::vector output(const jeffreys::vector_view& point) const { return function(point); }

    jeffreys::linearization linearize(const jeffreys::vector_view& point) const {
        jeffreys::linearization local{function(point), jeffreys::matrix(size, inputs)};
        for (jeffreys::Index i = 0; i < inputs; ++i) {
            jeffreys::vector moved = point;
            moved[i] += point[i] != 0 ? 1e-7 * point[i] : 1e-12;
            local.jacobian.col(i) = (function(moved) - local.output) / (moved[i] - point[i]);
        }
        return local;
    }
};

inline jeffreys::point_set draws_from(const jeffreys::any_region& area, jeffreys::Index count) {
    jeffreys::random_stream random(1);
    jeffreys::matrix points(count, area.dimension());
    for (jeffreys::Index i = 0; i < count; ++i) {
        points.row(i) = area.draw(random);
    }
    return jeffreys::point_set(points);
}

} // namespace testing
