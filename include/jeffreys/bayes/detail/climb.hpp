#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace jeffreys::detail {

/// The search for a mode by BFGS with backtracking (Nocedal and Wright 2006, chapter 6), which ends
/// when a full step promises less than a thousandth of a nat. A step that throws changes nothing.
struct climb {
    static constexpr Index max_steps = 200;

    template <pointwise_gradient Density>
    static climb from(Density& density, const vector& start) {
        climb begun{start, vector(start.size()), matrix::Identity(start.size(), start.size())};
        begun.value = density.value_and_gradient(start, begun.gradient);
        begun.ended = !std::isfinite(begun.value);
        return begun;
    }

    template <pointwise_gradient Density>
    void advance(Density& density) {
        vector move = spread.lazyProduct(gradient);
        const double promise = move.dot(gradient) / 2;
        if (promise < 1e-3) {
            ended = converged = true;
            return;
        }
        move /= std::max(1.0, move.norm());
        vector next_gradient(point.size());
        double next = density.value_and_gradient(vector(point + move), next_gradient);
        for (int tries = 0; !(next > value + 1e-4 * move.dot(gradient)); ++tries) {
            if (tries == 12) { // rounding in the value hides what little is left
                ended = true;
                converged = promise < 0.1;
                return;
            }
            move /= 3;
            next = density.value_and_gradient(vector(point + move), next_gradient);
        }
        learn(move, gradient - next_gradient);
        point += move;
        value = next;
        gradient = std::move(next_gradient);
        ended = ++steps == max_steps;
    }

    vector point{};
    vector gradient{};
    matrix spread{}; ///< The inverse of minus the Hessian.
    double value = -infinity;
    Index steps = 0;
    bool ended = false;
    bool converged = false;

private:
    void learn(const vector& move, const vector& change) {
        if (const double curvature = move.dot(change); curvature > 0) {
            const vector turned = spread.lazyProduct(change);
            const double gain = 1 + change.dot(turned) / curvature;
            for (Index i = 0; i < move.size(); ++i) {
                spread.row(i) +=
                    ((gain * move[i] - turned[i]) * move - move[i] * turned).transpose() /
                    curvature;
            }
        }
    }
};

} // namespace jeffreys::detail
