#pragma once

// What a guided move steers by; docs/guides.md has the contracts.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/executor_view.hpp>

#include <concepts>

namespace jeffreys {

/// A cheap stand-in for the tempered term, up to a constant, with its gradient. An optional member
/// `cost()` says how many true values one of its gradients costs.
template <class Guide>
concept guide = differentiable_density<Guide>;

/// Points, one a row, with the tempered term at each and its weight, which is of the order of
/// 1 where the walkers are.
struct guide_data {
    matrix points;
    vector values;
    vector weights;
};

/// `fit(data, runner)` returns the numbers from which `with(numbers)` makes a guide. The sampler's
/// state keeps them, so they must depend on the data alone, and not on the number of workers.
template <class Family>
concept guide_family = std::copy_constructible<Family> &&
                       requires(const Family& family, const guide_data& data,
                                const executor_view& runner, const vector_view& numbers) {
                           { family.fit(data, runner) } -> std::convertible_to<vector>;
                           { family.with(numbers) } -> guide;
                       };

} // namespace jeffreys
