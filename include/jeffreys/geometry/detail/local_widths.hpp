#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

/// The widths that the manifold would have if the decoder were linear, with a row for each of some
/// samples: the singular values of J C^(1/2), where C is the covariance of the parameters.
template <decoder Decoder>
matrix local_widths(const Decoder& map, const samples_view& samples, Index points) {
    const matrix cloud = thin_samples(samples, 2000);
    matrix root = covariance(cloud);
    rotate_to_singular_vectors(root);
    for (auto axis : root.rowwise()) {
        axis /= std::sqrt(std::max(axis.norm(), 1e-300));
    }
    matrix widths(points, root.rows());
    for (Index i = 0; i < points; ++i) {
        interruption_point();
        const vector point = cloud.row((2 * i + 1) * cloud.rows() / (2 * points));
        matrix tangents = root.lazyProduct(map.linearize(point).jacobian.transpose());
        rotate_to_singular_vectors(tangents);
        widths.row(i) = tangents.rowwise().norm().transpose();
    }
    return widths;
}

} // namespace jeffreys::detail
