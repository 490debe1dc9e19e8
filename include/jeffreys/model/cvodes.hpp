#pragma once

// Needs the component `sundials`.

#include <jeffreys/model/detail/ode/cvodes_solver.hpp>
#include <jeffreys/model/ode_decoder.hpp>

namespace jeffreys {

/// The backward differentiation formulas of SUNDIALS' CVODES, for stiff equations.
inline constexpr ode_solver cvodes{detail::integrate_by_cvodes};

} // namespace jeffreys
