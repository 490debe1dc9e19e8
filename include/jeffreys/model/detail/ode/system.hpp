#pragma once

// A model's equations and their sensitivities, as one system of plain doubles.
//
// A table is passes by rows by lanes. The lanes of a row are the parts of one dual, its value last.
// Each pass has the same values and other tangents, so all derivatives share one sequence of steps.

#include <jeffreys/core/types.hpp>

#include <concepts>
#include <memory>
#include <type_traits>

namespace jeffreys::detail {

/// How many doubles a number has: a value, a second derivative, or seven first derivatives.
enum class ode_lanes : int { value = 1, bend = 4, slopes = 8 };

/// Calls `task` with a count of lanes as a compile-time constant.
template <std::invocable<std::integral_constant<int, 1>> Task>
void with_lanes(Index count, const Task& task) {
    if (count == 1) {
        task(std::integral_constant<int, 1>{});
    } else if (count == 4) {
        task(std::integral_constant<int, 4>{});
    } else {
        task(std::integral_constant<int, 8>{});
    }
}

/// Bound to one point and one condition. It has scratch space, so it belongs to one thread.
class ode_system {
public:
    ode_system(Index state_count, ode_lanes kind, Index pass_count)
        : states(state_count), lanes(static_cast<Index>(kind)), passes(pass_count) {}
    ode_system(const ode_system&) = delete;
    ode_system& operator=(const ode_system&) = delete;
    virtual ~ode_system() = default;

    Index size() const { return passes * states * lanes; }

    virtual void start(double* state) = 0;
    virtual void rates(double time, const double* state, double* change) = 0;
    virtual void observe(double time, const double* state, double* seen) = 0;

    /// Of the rates by the states, values alone: states by states, column-major.
    virtual void jacobian(double time, const double* state, double* slopes) = 0;

    Index states;
    Index lanes;
    Index passes;
};

/// An ode_model without its type.
class ode_equations {
public:
    ode_equations(Index parameter_count, Index state_count, Index observable_count,
                  Index input_count)
        : parameters(parameter_count), states(state_count), observables(observable_count),
          inputs(input_count) {}
    ode_equations(const ode_equations&) = delete;
    ode_equations& operator=(const ode_equations&) = delete;
    virtual ~ode_equations() = default;

    /// Each row of `constants` is one pass of their table, before `prepare`.
    virtual std::unique_ptr<ode_system> bind(ode_lanes kind, const matrix& constants) const = 0;

    Index parameters;
    Index states;
    Index observables;
    Index inputs;
};

} // namespace jeffreys::detail
