#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/point_sizes.hpp>
#include <jeffreys/kernel/detail/careful_volume.hpp>
#include <jeffreys/kernel/detail/flush_denormals.hpp>
#include <jeffreys/kernel/detail/quick_volume.hpp>

#include <memory>
#include <optional>

namespace jeffreys::detail {

/// What a network_kernel calls: the quick pass, and the careful one where that cannot be trusted.
template <real Stored>
class volume_passes {
public:
    volume_passes(std::shared_ptr<const packed_network<Stored>> net, double skip_tolerance)
        : net_(std::move(net)), quick_(*net_, skip_tolerance), careful_(*net_) {}

    Index operator()(const matrix_view& points, vector_ref& values, matrix_ref* gradients) {
        require_point_size(points.cols(), net_->dimension);
        require(values.size() == points.rows(), "there is room for ", values.size(), " values of ",
                points.rows(), " points; give one per point");
        if (gradients != nullptr) {
            require(gradients->rows() == points.rows() && gradients->cols() == points.cols(),
                    "the gradients are ", gradients->rows(), " by ", gradients->cols(),
                    "; give them the shape of the points");
        }
        const flush_denormals mode;
        const row_span<const double> rows{points.data(), points.outerStride()};
        constexpr Index group = quick_volume<Stored>::group_size;
        Index careful_count = 0;
        for (Index i = 0; i < points.rows(); ++i) {
            interruption_point();
            if (i % group == 0) {
                quick_.load(*net_, rows.from(i), std::min(group, points.rows() - i));
            }
            const std::optional<double> quick = quick_.value(*net_, i % group);
            careful_count += quick ? 0 : 1;
            values[i] = quick ? *quick : careful_.value(*net_, rows[i]);
            if (gradients == nullptr) {
                continue;
            }
            double* const gradient = &(*gradients)(i, 0);
            if (!std::isfinite(values[i])) {
                std::fill_n(gradient, points.cols(), 0.0);
            } else if (quick) {
                quick_.gradient(*net_, i % group, gradient);
            } else {
                careful_.gradient(*net_, gradient);
            }
        }
        return careful_count;
    }

private:
    std::shared_ptr<const packed_network<Stored>> net_;
    quick_volume<Stored> quick_;
    careful_volume<Stored> careful_;
};

} // namespace jeffreys::detail
