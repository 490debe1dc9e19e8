#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <optional>

namespace jeffreys {
namespace detail {

struct ode_leg;

void integrate_by_odeint(ode_leg& leg);

} // namespace detail

/// `dormand_prince`, or `cvodes` of model/cvodes.hpp.
struct ode_solver {
    void (*integrate)(detail::ode_leg&);
};

/// Boost.Odeint's explicit pair of orders 5 and 4, for equations that are not stiff.
inline constexpr ode_solver dormand_prince{detail::integrate_by_odeint};

struct ode_options {
    ode_solver solver = dormand_prince;
    /// The relative error allowed in one step, in each state and each of its derivatives.
    double tolerance = 1e-8;
    /// An error that is negligible in any state. By default, 1e-6 of the tolerance times the
    /// smallest initial state that is not 0, if that is below 1.
    std::optional<double> absolute_tolerance{};
    /// What `jacobian_accuracy()` states. By default, 100 times the tolerance.
    std::optional<double> accuracy{};
    Index max_steps = 100'000; ///< For one condition.
};

/// The equations could not be solved at a point. The message says when and why.
class solve_error : public error {
public:
    using error::error;
};

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/model/detail/ode/odeint_solver.ipp>
#endif
