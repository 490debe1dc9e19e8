#pragma once

#include <jeffreys/core/types.hpp>
#include <jeffreys/density/svd_log_volume.hpp>
#include <jeffreys/model/network.hpp>

#include "support/testing.hpp"

#include <algorithm>
#include <cmath>

namespace testing {

struct evaluation {
    jf::vector values;
    jf::matrix gradients;
    jf::Index careful_count;
};

inline evaluation evaluate(jf::detail::network_kernel kernel, const jf::matrix& points) {
    evaluation result{jf::vector(points.rows()), points, 0};
    kernel.values_and_gradients(points, result.values, result.gradients);
    result.careful_count = kernel.careful_count();
    return result;
}

/// Holds both precisions of the kernel to the SVD path, and their gradients to its differences.
inline void check_against_svd(const jf::network<double>& map, const jf::matrix& points) {
    const evaluation precise = evaluate(map.volume_kernel(), points);
    const evaluation single = evaluate(map.cast<float>().volume_kernel(), points);
    for (jf::Index i = 0; i < points.rows(); ++i) {
        CAPTURE(i);
        const jf::vector point = points.row(i);
        const double truth = jf::svd_log_volume(map, point);
        if (truth == -jf::infinity) {
            CHECK(precise.values[i] == truth);
            CHECK(single.values[i] == truth);
            CHECK(single.gradients.row(i).isZero(0));
            continue;
        }
        CHECK(std::abs(precise.values[i] - truth) < 1e-8 * std::max(1.0, std::abs(truth)));
        CHECK(std::abs(single.values[i] - truth) < std::max(2e-3, 1e-4 * std::abs(truth)));

        const jf::vector gradient = precise.gradients.row(i);
        const double size = 1 + gradient.norm();
        const jf::vector direction = jf::random_stream(i).normals(point.size(), 1).normalized();
        const double step = 1e-5 / size;
        const double change = jf::svd_log_volume(map, point + step * direction) -
                              jf::svd_log_volume(map, point - step * direction);
        CHECK(std::abs(gradient.dot(direction) - change / (2 * step)) < 1e-4 * size);
        CHECK((single.gradients.row(i).transpose() - gradient).norm() < 1e-2 * size);
    }
}

} // namespace testing
