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
        : net_(std::move(net)), skip_tolerance_(skip_tolerance) {
        if (net_->widest <= widest_prepared) {
            quick_pass();
            careful_pass();
        }
    }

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
        const Index group = quick_volume<Stored>::group_size(*net_);
        Index careful_count = 0;
        for (Index i = 0; i < points.rows(); ++i) {
            interruption_point();
            if (i % group == 0) {
                quick_pass().load(*net_, rows.from(i), std::min(group, points.rows() - i));
            }
            const std::optional<double> quick = quick_pass().value(*net_, i % group);
            careful_count += quick ? 0 : 1;
            values[i] = quick ? *quick : careful_pass().value(*net_, rows[i]);
            if (gradients == nullptr) {
                continue;
            }
            double* const gradient = &(*gradients)(i, 0);
            if (!std::isfinite(values[i])) {
                std::fill_n(gradient, points.cols(), 0.0);
            } else if (quick) {
                quick_pass().gradient(*net_, i % group, gradient);
            } else {
                careful_pass().gradient(*net_, gradient);
            }
        }
        return careful_count;
    }

private:
    // A wider network's passes take their megabytes when first used. Many copies of a kernel are
    // only copied again, and most never need care.
    static constexpr Index widest_prepared = Index{1} << 14;

    quick_volume<Stored>& quick_pass() {
        return quick_ ? *quick_ : quick_.emplace(*net_, skip_tolerance_);
    }
    careful_volume<Stored>& careful_pass() {
        return careful_ ? *careful_ : careful_.emplace(*net_);
    }

    std::shared_ptr<const packed_network<Stored>> net_;
    double skip_tolerance_;
    std::optional<quick_volume<Stored>> quick_;
    std::optional<careful_volume<Stored>> careful_;
};

} // namespace jeffreys::detail
