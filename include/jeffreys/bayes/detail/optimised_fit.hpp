#pragma once

#include <jeffreys/bayes/detail/regression_state.hpp>
#include <jeffreys/bayes/detail/residual_pattern.hpp>
#include <jeffreys/bayes/detail/shorter_scales.hpp>
#include <jeffreys/bayes/posterior_samples.hpp>
#include <jeffreys/core/executor_view.hpp>

#include <memory>
#include <optional>
#include <utility>

namespace jeffreys::detail {

/// Leaves the highest mode of the scales in `state.best`. The first climb starts near the priors'
/// medians; while the best fit is in doubt and they gain, others follow from shorter length scales.
template <std::same_as<process_sample<infinite_model>> Sample>
void optimise_scales(const std::shared_ptr<const typename Sample::posterior>& density,
                     const matrix& inputs, const matrix& targets, random_stream random,
                     regression_state& state, const progress_function& progress) {
    constexpr Index most_climbs = 4;
    while (state.climbs < most_climbs) {
        if (state.current.point.size() == 0) {
            std::optional<vector> start;
            if (state.climbs == 0) {
                start = density->start(random);
            } else if (const auto left = find_doubt(inputs, targets, state.residuals)) {
                start = shorter_scales(*density, state.best.point, inputs, targets, *left);
            }
            if (!start) {
                return;
            }
            state.current = climb::from(*density, *start);
        }
        while (!state.current.ended) {
            state.current.advance(*density);
            progress(state.current.steps, climb::max_steps);
        }
        // The same mode found again is no reason to change.
        if (state.climbs == 0 || state.current.value > state.best.value + 0.1) {
            state.residuals =
                Sample::at(density, state.current.point, random)[0].residuals(inputs, targets);
            state.best = state.current;
            ++state.climbs;
        } else {
            state.climbs = most_climbs; // the next would start from the same point
        }
        state.current = {};
    }
}

} // namespace jeffreys::detail
