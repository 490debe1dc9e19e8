#pragma once

// How freely one parameter moves when the others make up for it. Toward a boundary at infinity that
// costs ever less; at a fold it costs nothing, and more on both sides.

#include <jeffreys/geometry/detail/geodesic_equation.hpp>
#include <jeffreys/geometry/detail/submodel.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

struct slack {
    vector move;      // a natural step of the lead, and the others' best answer to it
    vector runners;   // that in natural steps, or 0 for those that do not run along
    double speed = 0; // how far the move takes the outputs; NaN where the model fails
    double alone = 0; // the same for the lead's step by itself
    double floor = 0; // the same for the Jacobian's error

    slack(const submodel& map, const vector& point, Index lead) {
        const vector steps = natural_steps(map, point);
        const matrix jacobian = jacobian_or_nan(map, point) * steps.asDiagonal();
        const Index outputs = jacobian.rows();
        const Index others = point.size() - 1;
        floor = error_floor(map, jacobian);
        matrix ridged = matrix::Zero(outputs + others, others); // so that no answer rests on noise
        ridged.topRows(outputs) << jacobian.leftCols(lead), jacobian.rightCols(others - lead);
        ridged.bottomRows(others).diagonal().setConstant(floor);
        vector change = vector::Zero(outputs + others);
        change.head(outputs) = -jacobian.col(lead);
        move = with_entry(tangent_frame(ridged).solve(change), lead, 1);
        speed = jacobian.lazyProduct(move).norm();
        // One that is slow runs along if it cancels a large effect, as a rate can an amplitude's.
        const Eigen::ArrayXd rates = move.array().abs();
        const Eigen::ArrayXd effects = rates * jacobian.colwise().norm().transpose().array();
        alone = effects[lead];
        const double large = alone > 1 ? alone / 3 : infinity;
        runners = (3 * rates >= 1 || (30 * rates >= 1 && effects >= large)).select(move, 0);
        move.array() *= steps.array();
    }

    /// Then the lead has a limit of its own, and needs no others to run along.
    bool fades_from(const slack& before) const { return alone < 0.7 * before.alone; }
};

/// On which sides of a point the speed first rises, as ever longer probes show.
struct speed_trend {
    bool above = false;
    bool below = false;

    speed_trend(const submodel& map, const box& area, const vector& point, Index lead) {
        const slack here(map, point, lead);
        const vector centre = output_or_nan(map, point);
        const auto rises = [&](double steps) {
            const vector probe = clamped(area, point + steps * here.move);
            const slack there(map, probe, lead);
            // Far out a Jacobian may be worse than it claims, so the outputs must bear it out.
            return there.speed > std::max({1.5 * here.speed, 3 * here.floor, 3 * there.floor}) &&
                   (output_or_nan(map, probe) - centre).norm() > there.speed / 100;
        };
        for (int steps = 1; steps <= 128 && !above && !below && here.move.allFinite(); steps *= 2) {
            above = rises(steps);
            below = rises(-steps);
        }
    }
};

} // namespace jeffreys::detail
