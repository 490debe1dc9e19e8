#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/careful_volume.hpp>
#include <jeffreys/model/dense_layer.hpp>
#include <jeffreys/model/flush_denormals.hpp>
#include <jeffreys/model/packed_network.hpp>
#include <jeffreys/model/padded_rows.hpp>
#include <jeffreys/model/quick_volume.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace jeffreys::detail {

/// A network's log volume and its gradient, as a batch density. Copies share the weights and own
/// their scratch space. No call allocates, and a point's result depends on that point alone.
template <real Scalar>
class network_kernel {
public:
    network_kernel(std::shared_ptr<const packed_network<Scalar>> rounded,
                   std::shared_ptr<const packed_network<double>> exact, double skip_tolerance)
        : rounded_(std::move(rounded)), exact_(std::move(exact)), quick_(*rounded_, skip_tolerance),
          careful_(*exact_) {}

    void values(const matrix_view& points, vector_ref values) { evaluate(points, values, nullptr); }

    /// Where the log volume is -inf, the gradient is zero.
    void values_and_gradients(const matrix_view& points, vector_ref values, matrix_ref gradients) {
        require(gradients.rows() == points.rows() && gradients.cols() == points.cols(),
                "the gradients are ", gradients.rows(), " by ", gradients.cols(),
                "; give them the shape of the points");
        evaluate(points, values, &gradients);
    }

    /// How many points have needed the slower pass in double.
    Index careful_count() const { return careful_count_; }

private:
    void evaluate(const matrix_view& points, vector_ref values, matrix_ref* gradients) {
        require_point_size(points.cols(), exact_->dimension);
        require(values.size() == points.rows(), "there is room for ", values.size(), " values of ",
                points.rows(), " points; give one per point");
        const flush_denormals mode;
        const row_span<const double> rows{points.data(), points.outerStride()};
        constexpr Index group = quick_volume<Scalar>::group_size;
        for (Index i = 0; i < points.rows(); ++i) {
            if (i % group == 0) {
                quick_.load(*rounded_, rows.from(i), std::min(group, points.rows() - i));
            }
            const std::optional<double> quick = quick_.value(*rounded_, i % group);
            careful_count_ += quick ? 0 : 1;
            values[i] = quick ? *quick : careful_.value(*exact_, rows[i]);
            if (gradients == nullptr) {
                continue;
            }
            double* const gradient = &(*gradients)(i, 0);
            if (!std::isfinite(values[i])) {
                std::fill_n(gradient, points.cols(), 0.0);
            } else if (quick) {
                quick_.gradient(*rounded_, i % group, gradient);
            } else {
                careful_.gradient(*exact_, gradient);
            }
        }
    }

    std::shared_ptr<const packed_network<Scalar>> rounded_;
    std::shared_ptr<const packed_network<double>> exact_;
    quick_volume<Scalar> quick_;
    careful_volume<std::common_type_t<Scalar, double>> careful_;
    Index careful_count_ = 0;
};

} // namespace jeffreys::detail
