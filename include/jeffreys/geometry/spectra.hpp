#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

namespace jeffreys {

/// The eigenvalues of the Fisher metric at up to `limit` samples: a row each, largest first.
template <decoder Decoder, sample_source Source, executor Executor = serial_executor>
matrix metric_spectra(const Decoder& map, const Source& samples, Index limit = 500,
                      const Executor& runner = {}) {
    detail::require_inputs(map, samples.dimension());
    detail::require(limit > 0, limit, " spectra were asked for; give 1 or more");
    const matrix points = detail::thin_samples(samples, limit);
    matrix eigenvalues(points.rows(), points.cols());
    runner.run(points.rows(), [&](Index i, Index /*worker*/) {
        matrix tangents = map.linearize(points.row(i).transpose()).jacobian.transpose();
        if (tangents.cols() > 4 * tangents.rows()) { // a small triangle is sooner rotated
            random_stream random(0);
            tangents = detail::orthonormalise_rows(tangents, random);
        }
        detail::rotate_to_singular_vectors(tangents);
        eigenvalues.row(i) = tangents.rowwise().squaredNorm().transpose();
    });
    return eigenvalues;
}

} // namespace jeffreys
