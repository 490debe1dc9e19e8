#pragma once

// One experiment, from its start through its breaks to its last measurement.

#include <jeffreys/core/error.hpp>
#include <jeffreys/model/detail/ode/leg.hpp>
#include <jeffreys/model/ode_model.hpp>
#include <jeffreys/model/ode_options.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace jeffreys::detail {

inline void check_condition(const ode_condition& condition, std::size_t number) {
    const auto finite = [](const std::vector<double>& numbers) {
        return std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); });
    };
    require(finite(condition.times) && finite(condition.inputs) && finite(condition.breaks) &&
                std::isfinite(condition.start_time),
            "condition ", number, " has a time or an input that is not finite");
    require(!condition.times.empty(), "condition ", number, " has no times; give at least one");
    require(std::ranges::is_sorted(condition.times) && std::ranges::is_sorted(condition.breaks),
            "the times or breaks of condition ", number, " are not in order; sort them");
    require(condition.times.front() >= condition.start_time, "condition ", number,
            " is measured at t = ", condition.times.front(),
            ", before it starts at t = ", condition.start_time, "; give an earlier start_time");
}

/// The size of the smallest state that is not 0, and at most 1. Where all start at 0, their rates
/// show the units.
inline double unit_of_states(ode_leg& leg) {
    const auto smallest = [&](const vector& table) {
        double least = infinity;
        for (Index i = 1; i <= leg.system.states; ++i) {
            const double size = std::abs(table[i * leg.system.lanes - 1]);
            least = size > 0 ? std::min(least, size) : least;
        }
        return least;
    };
    double unit = smallest(leg.state);
    if (unit == infinity && leg.end > leg.begin) {
        vector change(leg.state.size());
        leg.rates(leg.begin, leg.state.data(), change.data());
        unit = smallest(change) * (leg.end - leg.begin);
    }
    return std::clamp(unit, 1e-30, 1.0);
}

/// Writes the table of observables, time by time, into `seen`. Returns when and why it failed, or
/// nothing.
inline std::string solve_condition(ode_system& system, const ode_condition& condition,
                                   const ode_options& options, matrix_ref seen) {
    const std::vector<double>& times = condition.times;
    ode_leg leg{.system = system,
                .state = vector(system.size()),
                .time = condition.start_time,
                .tolerance = options.tolerance,
                .steps_left = options.max_steps,
                .begin = condition.start_time,
                .end = times.back()};
    system.start(leg.state.data());
    if (!leg.state.allFinite()) {
        return "its initial state, or a derivative of it, is not finite";
    }
    leg.absolute_tolerance = options.absolute_tolerance
                                 ? *options.absolute_tolerance
                                 : 1e-6 * leg.tolerance * unit_of_states(leg);

    auto next = times.begin();
    matrix now(seen.rows(), seen.cols() / std::ssize(times));
    leg.record = [&] {
        leg.retried(leg.state.data(), now.data(), now.size(),
                    [&](const double* state) { system.observe(*next, state, now.data()); });
        seen.middleCols((next++ - times.begin()) * now.cols(), now.cols()) = now;
    };
    while (next != times.end() && *next == condition.start_time) {
        leg.record();
    }
    while (next != times.end() && leg.failure.empty()) {
        const auto jump = std::ranges::upper_bound(condition.breaks, leg.time);
        leg.begin = leg.time;
        leg.end = jump == condition.breaks.end() ? times.back() : std::min(*jump, times.back());
        leg.stops = {next, std::upper_bound(next, times.end(), leg.end)};
        options.solver.integrate(leg);
    }
    return leg.failure.empty() ? "" : text("at t = ", leg.time, ", ", leg.failure);
}

} // namespace jeffreys::detail
