#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/density/singular_values.hpp>

#include <algorithm>

namespace jeffreys {

/// g = J' J, the Fisher metric of outputs with independent noise of unit variance.
template <decoder Decoder>
matrix fisher_metric(const Decoder& map, const vector_view& point) {
    const matrix jacobian = map.linearize(point).jacobian;
    return jacobian.transpose().lazyProduct(jacobian);
}

struct metric_spectrum {
    vector eigenvalues;     ///< From the stiffest direction to the sloppiest.
    matrix eigenparameters; ///< One unit vector a row, with its largest entry positive.
};

/// The eigenvalues and eigenvectors of the Fisher metric. They come from the SVD of J, so they are
/// resolved down to about 1e-30 of the largest, where those of g itself would stop at 1e-16.
template <decoder Decoder>
metric_spectrum fisher_spectrum(const Decoder& map, const vector_view& point) {
    const matrix jacobian = map.linearize(point).jacobian;
    detail::require(jacobian.allFinite(), "the decoder's Jacobian is not finite at the point (",
                    point.transpose(), "); choose a point where the model can be evaluated");
    matrix tall = matrix::Zero(std::max(jacobian.rows(), jacobian.cols()), jacobian.cols());
    tall.topRows(jacobian.rows()) = jacobian;

    metric_spectrum spectrum;
    const detail::tall_factors<detail::double_for<Decoder>> factors(tall);
    spectrum.eigenvalues = factors.singular_values(&spectrum.eigenparameters).cwiseAbs2();
    for (auto direction : spectrum.eigenparameters.rowwise()) {
        direction *= direction.maxCoeff() < -direction.minCoeff() ? -1 : 1;
    }
    return spectrum;
}

} // namespace jeffreys
