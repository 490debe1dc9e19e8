#pragma once

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/ellipsoid.hpp>
#include <jeffreys/core/gaussian_weight.hpp>

#include <concepts>
#include <string>
#include <utility>
#include <variant>

namespace jeffreys {

/// A region chosen at run time.
class any_region {
public:
    using variant = std::variant<box, ellipsoid, gaussian_weight>;

    template <std::convertible_to<variant> Region>
    any_region(Region area) : held_(std::move(area)) {}

    const variant& held() const { return held_; }

    Index dimension() const {
        return std::visit([](const auto& area) { return area.dimension(); }, held_);
    }

    double log_volume() const {
        return std::visit([](const auto& area) { return area.log_volume(); }, held_);
    }

    double operator()(const vector_view& point) const {
        return std::visit([&](const auto& area) { return area(point); }, held_);
    }

    double value_and_gradient(const vector_view& point, vector_ref gradient) const {
        return std::visit(
            [&](const auto& area) { return area.value_and_gradient(point, gradient); }, held_);
    }

    double next_wall(const vector_view& point, const vector_view& velocity,
                     vector_ref normal) const {
        return std::visit([&](const auto& area) { return area.next_wall(point, velocity, normal); },
                          held_);
    }

    vector draw(random_stream& random) const {
        return std::visit([&](const auto& area) { return area.draw(random); }, held_);
    }

    std::string description() const {
        return std::visit([](const auto& area) { return area.description(); }, held_);
    }

private:
    variant held_;
};

static_assert(region<any_region>);

} // namespace jeffreys
