#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace jeffreys::detail {

struct found_mode {
    vector point;
    bool converged = false;
};

/// Climbs a log density by BFGS with backtracking (Nocedal and Wright 2006, chapter 6), until a
/// full step promises less than a thousandth of a nat.
template <pointwise_gradient Density, progress_callback Progress>
found_mode find_mode(Density& density, vector point, Progress& progress) {
    constexpr Index max_steps = 200;
    const Index size = point.size();
    vector gradient(size);
    vector next_gradient(size);
    double value = density.value_and_gradient(point, gradient);
    matrix spread = matrix::Identity(size, size); // the inverse of minus the Hessian
    for (Index step = 0; step < max_steps && std::isfinite(value); ++step) {
        progress(step, max_steps);
        vector move = spread.lazyProduct(gradient);
        const double promise = move.dot(gradient) / 2;
        if (promise < 1e-3) {
            return {std::move(point), true};
        }
        move /= std::max(1.0, move.norm());
        double next = density.value_and_gradient(vector(point + move), next_gradient);
        for (int tries = 0; !(next > value + 1e-4 * move.dot(gradient)); ++tries) {
            if (tries == 12) { // rounding in the value hides what little is left
                return {std::move(point), promise < 0.1};
            }
            move /= 3;
            next = density.value_and_gradient(vector(point + move), next_gradient);
        }
        const vector change = gradient - next_gradient;
        if (const double curvature = move.dot(change); curvature > 0) {
            const vector turned = spread.lazyProduct(change);
            const double gain = 1 + change.dot(turned) / curvature;
            for (Index i = 0; i < size; ++i) {
                spread.row(i) +=
                    ((gain * move[i] - turned[i]) * move - move[i] * turned).transpose() /
                    curvature;
            }
        }
        point += move;
        value = next;
        gradient = next_gradient;
    }
    return {std::move(point), false};
}

} // namespace jeffreys::detail
