#pragma once

#include <jeffreys/core/types.hpp>

#include <vector>

namespace jeffreys {
namespace detail {

struct constants_as_given {
    template <class Number>
    void operator()(Eigen::VectorX<Number>& /*k*/) const {}
};

} // namespace detail

/// The equations y' = f(t, y, k), with their start and what is measured. The functions are
/// templated: t is a double, and all else is an Eigen vector of duals. The constants k are the
/// parameters followed by a condition's inputs.
template <class Start, class Rates, class Observe, class Prepare = detail::constants_as_given>
struct ode_model {
    Index parameters;
    Index states;
    Index observables;
    Index inputs = 0; ///< Of each condition.
    Start start;      ///< start(k, y) writes the first state into zeros.
    Rates rates;      ///< rates(t, y, k, dy) writes every rate of change.
    Observe observe;  ///< observe(t, y, k, seen) writes every observable.
    /// prepare(k) may change k and its size, once a solve: the place to undo logarithms.
    Prepare prepare{};
};

/// One experiment. All conditions share the parameters.
struct ode_condition {
    std::vector<double> times;    ///< Of the measurements, in order. They may repeat.
    std::vector<double> inputs{}; ///< Known constants, such as a dose.
    std::vector<double> breaks{}; ///< Times at which the rates jump, in order.
    double start_time = 0;
};

} // namespace jeffreys
