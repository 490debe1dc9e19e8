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
template <step_program Program>
class volume_passes {
public:
    /// The volume is that of the `rank` largest singular values. The bound on skipped outputs holds
    /// only for all of them.
    volume_passes(std::shared_ptr<const Program> net, Index rank, double skip_tolerance)
        : net_(std::move(net)), rank_(rank),
          skip_tolerance_(rank == net_->dimension ? skip_tolerance : 0) {
        require(rank >= 1 && rank <= net_->dimension, "the rank is ", rank, "; give 1 to ",
                net_->dimension);
        require_enough_outputs(rank, net_->outputs);
        require(skip_tolerance >= 0 && skip_tolerance <= 1, "the tolerance for skipped outputs is ",
                skip_tolerance, "; give 0 to 1");
        if (net_->total_width <= widest_prepared) {
            quick_pass(true);
            careful_pass(true);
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
        const Index group = quick_volume<Program>::group_size(*net_);
        quick_volume<Program>& quick = quick_pass(gradients != nullptr);
        Index careful_count = 0;
        for (Index i = 0; i < points.rows(); ++i) {
            interruption_point();
            if (i % group == 0) {
                quick.load(*net_, rows.from(i), std::min(group, points.rows() - i));
            }
            const std::optional<double> found = quick.value(*net_, i % group);
            careful_count += found ? 0 : 1;
            values[i] = found ? *found : careful_pass(gradients != nullptr).value(*net_, rows[i]);
            if (gradients == nullptr) {
                continue;
            }
            double* const gradient = &(*gradients)(i, 0);
            if (!std::isfinite(values[i])) {
                std::fill_n(gradient, points.cols(), 0.0);
            } else if (found) {
                quick.gradient(*net_, i % group, gradient);
            } else {
                careful_pass(true).gradient(*net_, gradient);
            }
        }
        return careful_count;
    }

private:
    // With more units the passes take their megabytes when first used. Many copies of a kernel are
    // only copied again, and most never need care.
    static constexpr Index widest_prepared = Index{1} << 14;

    quick_volume<Program>& quick_pass(bool for_gradient) {
        auto& pass = quick_ ? *quick_ : quick_.emplace(*net_, rank_, skip_tolerance_);
        pass.prepare(*net_, for_gradient);
        return pass;
    }
    careful_volume<Program>& careful_pass(bool for_gradient) {
        auto& pass = careful_ ? *careful_ : careful_.emplace(*net_, rank_);
        pass.prepare(*net_, for_gradient);
        return pass;
    }

    std::shared_ptr<const Program> net_;
    Index rank_;
    double skip_tolerance_;
    std::optional<quick_volume<Program>> quick_;
    std::optional<careful_volume<Program>> careful_;
};

} // namespace jeffreys::detail
