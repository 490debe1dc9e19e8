#pragma once

// The first step of warm-up, which takes the walkers to the bulk at one gradient a move. Each makes
// single leaps of a size of its own, under a metric that is refitted to all their secants every few
// leaps: a quasi-Newton ascent while they are far, and Langevin's dynamics once they are near, so
// that none runs down the neck of a funnel. A leap that gains much is kept without a test.

#include <jeffreys/sampling/moves/detail/hamiltonian/adaptation.hpp>
#include <jeffreys/sampling/moves/detail/hamiltonian/trajectory.hpp>
#include <jeffreys/statistics/detail/quantiles.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace jeffreys::detail {

class approach {
public:
    approach(erased_context& context, std::vector<metric_adaptation>& shapes)
        : context_(context), state_(context.state), shapes_(shapes),
          walkers_(state_.walkers_per_rung()),
          usual_step_(1.2 * std::pow(static_cast<double>(state_.dimension()), -1.0 / 6)),
          chance_(1 + std::sqrt(static_cast<double>(state_.dimension()))),
          steps_(state_.walkers.size()), records_(state_.walkers.size()) {}

    void run() {
        for (Index row = 0; row < steps_.size(); ++row) {
            steps_[row] = std::min(usual_step_ / 4, 1 / std::sqrt(force_at(row).stableNorm()));
            records_[row] = state_.walkers.log_density(row, beta(row));
        }
        for (Index fit = 0, quiet = 0; fit < most_fits && quiet < quiet_fits; ++fit) {
            for (Index leaps = 0; leaps < 4 || (leaps < 200 && !shapes_[0].window.spans());
                 ++leaps) {
                leap();
            }
            bool widening = false;
            for (Index rung = 0; rung < state_.rungs(); ++rung) {
                rescale(rung, median_of(steps_.segment(rung * walkers_, walkers_)));
                const auto points = state_.walkers.points.middleRows(rung * walkers_, walkers_);
                widening |= shapes_[rung].improve(points, {.prior = 1e-6, .growth = 30}) > 10;
            }
            quiet = any_climbed() || widening ? 0 : quiet + 1;
        }
    }

private:
    static constexpr Index most_fits = 100;
    static constexpr Index quiet_fits = 3;

    double beta(Index row) const { return state_.betas[row / walkers_]; }

    vector force_at(Index row) const {
        vector gradient(state_.dimension());
        vector force(gradient.size());
        gradient_at(state_.walkers, row, beta(row), gradient);
        shapes_[row / walkers_].metric.to_force(gradient, force);
        return force;
    }

    /// Moves a common factor from a rung's steps into its metric.
    void rescale(Index rung, double typical) {
        shapes_[rung].metric.scale(typical / usual_step_);
        steps_.segment(rung * walkers_, walkers_) *= usual_step_ / typical;
    }

    bool any_climbed() {
        bool climbed = false;
        for (Index row = 0; row < steps_.size(); ++row) {
            const double now = state_.walkers.log_density(row, beta(row));
            climbed = climbed || now > records_[row] + 2 * chance_;
            records_[row] = std::max(records_[row], now);
        }
        return climbed;
    }

    void leap() {
        paths_.plans.clear();
        for (Index row = 0; row < steps_.size(); ++row) {
            paths_.plans.push_back({shapes_[row / walkers_].metric, beta(row), steps_[row], 1});
        }
        paths_.launch(context_);
        for (Index row = 0; row < steps_.size(); ++row) {
            if (row % walkers_ == 0) {
                paths_.feel_walls(state_, row / walkers_);
            }
            const bool finite = paths_.secant(state_, row, context_.periods, move_, change_);
            const double gain = finite ? paths_.at.log_density(row, beta(row)) -
                                             state_.walkers.log_density(row, beta(row))
                                       : -infinity;
            const bool kept =
                paths_.energy_errors[row] < context_.random.exponential() || gain > chance_;
            const double factor = finite ? learn(row, gain, kept) : 0.25;
            if (kept) {
                state_.walkers.copy_row(row, paths_.at, row);
            }
            steps_[row] *= factor;
        }
    }

    /// Notes a walker's secant, in units of its own step, and returns the factor for that step.
    double learn(Index row, double gain, bool kept) {
        const double length = move_.stableNorm();
        const double relative = steps_[row] / usual_step_;
        // The step times the frequency that the leap met; leapfrog is stable below 2.
        const double strain = steps_[row] * std::sqrt(change_.stableNorm() / length);
        const vector force = force_at(row);
        const double linear = force.dot(move_);
        const double free_length = std::sqrt(static_cast<double>(move_.size()));
        const double shrink = std::min(1 / steps_[row], free_length / length);
        const double left = (force + change_).stableNorm();
        const bool straight = (force + change_).dot(move_) > 0;
        if (strain < 4) {
            shapes_[row / walkers_].window.add(shrink * move_,
                                               shrink * relative * relative * change_);
        }
        if (!kept) {
            return strain > 2 ? std::max(1 / strain, 0.1) : 0.7;
        }
        if (gain > chance_ && straight) { // twice as far next time, though the slope may fall fast
            return std::sqrt(2 * std::clamp(force.stableNorm() / left, 1.0, 1e30));
        }
        return gain > chance_ && gain < linear / 4 ? 0.8 : strain < 0.3 ? 2 : 1.15;
    }

    erased_context& context_;
    sampler_state& state_;
    std::vector<metric_adaptation>& shapes_;
    Index walkers_;
    double usual_step_; // for a unit normal
    double chance_;     // a gain in log density that chance can give
    vector steps_;
    vector records_; // each walker's highest log density at a fit
    lockstep_paths paths_;
    vector move_;
    vector change_;
};

} // namespace jeffreys::detail
