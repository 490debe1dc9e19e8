#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <Eigen/QR>
#include <Eigen/SVD>

#include <algorithm>
#include <type_traits>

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
    // Dependent, so that only a file that calls this compiles the decompositions.
    using dense = std::conditional_t<std::is_object_v<Decoder>, Eigen::MatrixXd, void>;
    // Rows sorted by size keep the small ones from drowning in the rounding of the large.
    const Index size = jacobian.cols();
    dense tall = dense::Zero(std::max(jacobian.rows(), size), size);
    for (Index i = 0;
         const Index row : detail::descending_order(jacobian.cwiseAbs().rowwise().maxCoeff())) {
        tall.row(i++) = jacobian.row(row);
    }
    const Eigen::HouseholderQR<dense> factors(tall);
    const Eigen::JacobiSVD<dense, Eigen::NoQRPreconditioner> svd(
        dense(factors.matrixQR().topRows(size).template triangularView<Eigen::Upper>()),
        Eigen::ComputeFullV);
    metric_spectrum spectrum{svd.singularValues().cwiseAbs2(), svd.matrixV().transpose()};
    for (auto direction : spectrum.eigenparameters.rowwise()) {
        direction *= direction.maxCoeff() < -direction.minCoeff() ? -1 : 1;
    }
    return spectrum;
}

} // namespace jeffreys
