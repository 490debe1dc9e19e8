#pragma once

#include <jeffreys/core/detail/point_sizes.hpp>
#include <jeffreys/density/detail/slope_fit.hpp>
#include <jeffreys/density/slope_guide.hpp>

namespace jeffreys {

JEFFREYS_INLINE vector slope_guide::fit(const guide_data& data, const executor_view& runner) const {
    const Index count = data.points.rows();
    detail::require_point_size(data.points.cols(), kernel_.dimension);
    detail::require(data.values.size() == count && data.weights.size() == count &&
                        data.values.allFinite() && data.weights.allFinite() &&
                        (data.weights.array() > 0).all(),
                    "a guide's data need a finite value and a positive weight for each of the ",
                    count, " points");
    return kernel_.blocks.empty() || count < 4 ? vector()
                                               : detail::slope_fit(kernel_, data, runner).numbers();
}

JEFFREYS_INLINE slope_guide slope_guide::with(const vector_view& numbers) const {
    const auto last = std::ranges::find_if(
        kernel_.blocks, [&](const auto& block) { return 2 * block.end == numbers.size(); });
    detail::require(numbers.size() == 0 || last != kernel_.blocks.end(),
                    "this guide was fitted to another decoder");
    slope_guide fitted = *this;
    fitted.depth_ = numbers.size() == 0 ? 0 : last - kernel_.blocks.begin() + 1;
    fitted.numbers_ = std::make_shared<const vector_of<float>>(numbers.cast<float>());
    return fitted;
}

JEFFREYS_INLINE double slope_guide::cost() const { return detail::slope_cost(kernel_, depth_); }

JEFFREYS_INLINE void slope_guide::values(const matrix_view& points, vector_ref values) {
    evaluate(points, values, {});
}

JEFFREYS_INLINE void slope_guide::values_and_gradients(const matrix_view& points, vector_ref values,
                                                       matrix_ref gradients) {
    detail::require(gradients.rows() == points.rows() && gradients.cols() == points.cols(),
                    "the gradients are ", gradients.rows(), " by ", gradients.cols(),
                    "; give them the shape of the points");
    gradients.setZero();
    evaluate(points, values, {gradients.data(), gradients.outerStride()});
}

JEFFREYS_INLINE void slope_guide::evaluate(const matrix_view& points, vector_ref& values,
                                           detail::row_span<double> gradients) {
    detail::require_point_size(points.cols(), kernel_.dimension);
    detail::require(values.size() == points.rows(), "there is room for ", values.size(),
                    " values of ", points.rows(), " points; give one per point");
    values.setZero();
    if (depth_ > 0) {
        kernel_.run({.points = {points.data(), points.outerStride()},
                     .count = points.rows(),
                     .depth = depth_,
                     .sharpness = numbers_->data() + numbers_->size() / 2,
                     .weights = numbers_->data(),
                     .values = values.data(),
                     .gradients = gradients});
    }
}

} // namespace jeffreys
