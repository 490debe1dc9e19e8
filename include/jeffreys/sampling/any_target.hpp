#pragma once

#include <jeffreys/core/any_density.hpp>
#include <jeffreys/core/any_region.hpp>
#include <jeffreys/sampling/detail/target_evaluator.hpp>
#include <jeffreys/sampling/posterior.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace jeffreys {
namespace detail {

/// A reference with its type erased, and what the sampler asks of it.
class any_reference : public any_density {
public:
    template <log_density Reference>
    any_reference(const Reference& typed, std::in_place_t /*not a copy*/)
        : any_density(typed), cost(cost_of(typed)), dimension_(dimension_of(typed)) {
        if constexpr (bounded_density<Reference>) {
            wall_ = [typed](const vector_view& point, const vector_view& velocity,
                            vector_ref normal) { return typed.next_wall(point, velocity, normal); };
        }
        if constexpr (requires { typed.description(); }) {
            description_ = typed.description();
        }
        if constexpr (std::convertible_to<Reference, any_region>) {
            area = typed;
        }
    }

    Index dimension() const { return dimension_; }
    const std::string& description() const { return description_; }
    double next_wall(const vector_view& point, const vector_view& velocity,
                     vector_ref normal) const {
        return wall_ ? wall_(point, velocity, normal) : infinity;
    }

    reference_cost cost;
    std::optional<any_region> area;

private:
    Index dimension_;
    std::string description_;
    std::function<double(const vector_view&, const vector_view&, vector_ref)> wall_;
};

} // namespace detail

/// Holds any tempered target or log density. A seed gives the chain that the target itself would.
class any_target {
public:
    template <class Target>
        requires(!std::same_as<Target, any_target>) && detail::sampler_target<Target>
    any_target(Target target)
        : any_target(std::make_shared<const decltype(detail::as_tempered(target))>(
                         detail::as_tempered(std::move(target))),
                     std::in_place) {}

    const detail::any_reference& reference() const { return reference_; }
    const any_density& tempered() const { return tempered_; }
    bool proper_reference() const { return proper_; }

private:
    template <tempered_target Target>
    any_target(const std::shared_ptr<const Target>& target, std::in_place_t /*tag*/)
        : held_(target), reference_(target->reference(), std::in_place),
          tempered_(target->tempered()), proper_(detail::has_proper_reference(*target)) {}

    std::shared_ptr<const void> held_; // its terms may refer to it
    detail::any_reference reference_;
    any_density tempered_;
    bool proper_;
};

static_assert(tempered_target<any_target> && bounded_density<detail::any_reference>);

} // namespace jeffreys
