#pragma once

#include <jeffreys/bayes/detail/regression_state.hpp>
#include <jeffreys/bayes/detail/residual_pattern.hpp>
#include <jeffreys/bayes/detail/sharper_starts.hpp>
#include <jeffreys/bayes/posterior_samples.hpp>
#include <jeffreys/core/executor_view.hpp>

#include <array>
#include <memory>
#include <utility>

namespace jeffreys::detail {

/// Leaves the highest mode of the scales in `state.best`. The first climb starts near the priors'
/// medians; while the best fit leaves a pattern, others follow from ever shorter length scales.
template <std::same_as<process_sample<infinite_model>> Sample>
void optimise_scales(const std::shared_ptr<const typename Sample::posterior>& density,
                     const matrix& inputs, const matrix& targets, random_stream random,
                     regression_state& state, const progress_function& progress) {
    constexpr std::array slopes{4.0, 16.0, 64.0};
    for (; state.climbs <= std::ssize(slopes); ++state.climbs) {
        if (state.current.point.size() == 0) {
            vector start = density->start(random);
            if (state.climbs > 0) {
                const residual_pattern left = find_pattern(inputs, targets, state.residuals);
                if (!left.suspected()) {
                    return;
                }
                start = sharpener(inputs, targets, left)(
                    density->model(), state.best.point, {slopes[state.climbs - 1], 4, 0.1}, random);
            }
            state.current = climb::from(*density, start);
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
        }
        state.current = {};
    }
}

} // namespace jeffreys::detail
