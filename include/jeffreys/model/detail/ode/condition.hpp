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

/// The smallest value in a table of states that is not 0; infinite if there is none.
inline double smallest_state(const ode_system& system, const vector& table) {
    double least = infinity;
    for (Index i = 1; i <= system.states; ++i) {
        const double size = std::abs(table[i * system.lanes - 1]);
        least = size > 0 ? std::min(least, size) : least;
    }
    return least;
}

/// The same for what the leg may bring to the states that are still 0, by their greatest rates.
inline double smallest_arrival(ode_leg leg) {
    vector greatest = vector::Zero(leg.state.size());
    vector change(leg.state.size());
    for (const double time : {leg.begin, (leg.begin + leg.end) / 2, leg.end}) {
        leg.rates(time, leg.state.data(), change.data());
        greatest = greatest.cwiseMax(change.cwiseAbs());
    }
    return smallest_state(leg.system, (leg.state.array() == 0).select(greatest, 0)) *
           (leg.end - leg.begin);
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
    double unit = smallest_state(system, leg.state);
    const auto set_tolerance = [&] {
        leg.absolute_tolerance = options.absolute_tolerance.value_or(1e-6 * leg.tolerance *
                                                                     std::clamp(unit, 1e-30, 1.0));
    };
    set_tolerance();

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
        // A dose that comes at a break, or into nothing, shows its units by its rate.
        if (!options.absolute_tolerance && (unit == infinity || leg.begin > condition.start_time)) {
            unit = std::min(unit, smallest_arrival(leg));
            set_tolerance();
        }
        options.solver.integrate(leg);
    }
    return leg.failure.empty() ? "" : text("at t = ", leg.time, ", ", leg.failure);
}

} // namespace jeffreys::detail
