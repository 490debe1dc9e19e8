#pragma once

#include <jeffreys/core/types.hpp>

#include <Eigen/QR>
#include <Eigen/SVD>

#include <algorithm>
#include <concepts>
#include <type_traits>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// The QR and SVD of a matrix with no more columns than rows. The rows are sorted by size first,
/// which keeps the small ones from drowning in the rounding of the large.
/// A template, so that only the files that use it pay for compiling the decompositions.
template <std::floating_point Scalar>
class tall_factors {
public:
    using square = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

    explicit tall_factors(const matrix_view& tall) {
        const vector sizes = tall.cwiseAbs().rowwise().maxCoeff();
        std::vector<std::pair<double, Index>> order(tall.rows());
        for (Index i = 0; i < tall.rows(); ++i) {
            order[i] = {-sizes[i], i};
        }
        std::sort(order.begin(), order.end());
        square sorted(tall.rows(), tall.cols());
        for (Index i = 0; i < tall.rows(); ++i) {
            sorted.row(i) = tall.row(order[i].second);
        }
        qr_.compute(sorted);
    }

    /// R, with R' R = A' A.
    square triangle() const {
        return qr_.matrixQR().topRows(qr_.cols()).template triangularView<Eigen::Upper>();
    }

    /// In descending order. Writes the right singular vectors, one a row, if asked to.
    vector singular_values(matrix* right_vectors = nullptr) const {
        Eigen::JacobiSVD<square, Eigen::NoQRPreconditioner> svd(
            triangle(), right_vectors ? Eigen::ComputeFullV : 0);
        if (right_vectors) {
            *right_vectors = svd.matrixV().transpose();
        }
        return svd.singularValues();
    }

private:
    Eigen::HouseholderQR<square> qr_;
};

/// double, but not known to be until Decoder is: it puts off an instantiation.
template <class Decoder>
using double_for = std::conditional_t<std::is_object_v<Decoder>, double, void>;

} // namespace jeffreys::detail
