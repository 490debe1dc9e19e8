#pragma once

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/kernel/detail/jacobian_volume.hpp>
#include <jeffreys/kernel/detail/tangent_basis.hpp>

namespace jeffreys::detail {

JEFFREYS_INLINE double log_volume_of_basis(matrix tangents) {
    const matrix lower = factor_rows(tangents);
    double sum = 0;
    for (Index i = 0; i < lower.rows(); ++i) {
        sum += std::log(lower(i, i));
    }
    return sum;
}

JEFFREYS_INLINE double log_volume_of_jacobian(const matrix& jacobian) {
    if (!jacobian.allFinite()) {
        return not_a_number;
    }
    matrix tangents = jacobian.transpose();
    double log_scale = equilibrate(span_of(tangents), tangents.rows(), tangents.cols());
    const vector magnitude = tangents.cwiseAbs().colwise().maxCoeff();
    const vector decay = vector::Zero(tangents.cols());
    log_scale += tangent_basis(tangents.rows(), tangents.cols())
                     .rebase(span_of(tangents), decay.data(), magnitude.data());
    return log_scale > -infinity ? log_scale + log_volume_of_basis(std::move(tangents)) : log_scale;
}

// With J' = S L Q for a diagonal S that keeps the squares in range, J g^-1 = Q' L^-1 S^-1.
JEFFREYS_INLINE matrix log_volume_cotangent(const matrix& jacobian) {
    const vector scales = jacobian.cwiseAbs().colwise().maxCoeff();
    matrix tangents = jacobian.transpose();
    matrix inverse = matrix::Zero(scales.size(), scales.size());
    for (Index c = 0; c < scales.size(); ++c) {
        tangents.row(c) /= scales[c];
        inverse(c, c) = 1 / scales[c];
    }
    solve_lower(factor_rows(tangents), inverse);
    return multiply(matrix(tangents.transpose()), inverse);
}

} // namespace jeffreys::detail
