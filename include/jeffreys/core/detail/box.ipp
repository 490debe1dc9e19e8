#pragma once

#include <jeffreys/core/box.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace jeffreys {

JEFFREYS_INLINE box::box(vector lower, vector upper)
    : lower_(std::move(lower)), upper_(std::move(upper)) {
    detail::require(lower_.size() > 0 && lower_.size() == upper_.size(), "a box has ",
                    lower_.size(), " lower and ", upper_.size(),
                    " upper bounds; give one of each per coordinate");
    for (Index i = 0; i < dimension(); ++i) {
        detail::require(lower_[i] < upper_[i], "the box runs from ", lower_[i], " to ", upper_[i],
                        " in coordinate ", i, "; give the lower bound first");
    }
}

JEFFREYS_INLINE box::box(Index dimension, double lower, double upper)
    : box(vector::Constant(std::max<Index>(dimension, 0), lower),
          vector::Constant(std::max<Index>(dimension, 0), upper)) {}

JEFFREYS_INLINE double box::log_volume() const { return (upper_ - lower_).array().log().sum(); }

JEFFREYS_INLINE double box::operator()(const vector_view& point) const {
    const auto x = point.array();
    return (x >= lower_.array() && x <= upper_.array()).all() ? 0 : -infinity;
}

JEFFREYS_INLINE double box::value_and_gradient(const vector_view& point,
                                               vector_ref gradient) const {
    gradient.setZero();
    return (*this)(point);
}

JEFFREYS_INLINE double box::next_wall(const vector_view& point, const vector_view& velocity,
                                      vector_ref normal) const {
    double first = infinity;
    Index face = 0;
    for (Index i = 0; i < dimension(); ++i) {
        const double time = ((velocity[i] > 0 ? upper_[i] : lower_[i]) - point[i]) / velocity[i];
        if (velocity[i] != 0 && time < first) {
            first = time;
            face = i;
        }
    }
    normal = vector::Unit(dimension(), face);
    return std::max(first, 0.0);
}

JEFFREYS_INLINE vector box::draw(random_stream& random) const {
    vector point(dimension());
    for (Index i = 0; i < dimension(); ++i) {
        if (std::isfinite(lower_[i])) {
            point[i] =
                lower_[i] + (std::isfinite(upper_[i]) ? random.uniform() * (upper_[i] - lower_[i])
                                                      : random.exponential());
        } else {
            point[i] =
                std::isfinite(upper_[i]) ? upper_[i] - random.exponential() : random.normal();
        }
    }
    return point;
}

JEFFREYS_INLINE std::string box::description() const {
    if ((lower_.array() == lower_[0] && upper_.array() == upper_[0]).all()) {
        return lower_[0] == -infinity && upper_[0] == infinity
                   ? "unbounded"
                   : detail::text("the box [", lower_[0], ", ", upper_[0], "]^", dimension());
    }
    std::string sides = "the box ";
    for (Index i = 0; i < dimension(); ++i) {
        sides += detail::text(i > 0 ? " x [" : "[", lower_[i], ", ", upper_[i], "]");
    }
    return sides;
}

} // namespace jeffreys
