#pragma once

#include <jeffreys/model/detail/ode/leg.hpp>
#include <jeffreys/model/ode_options.hpp>

#include <boost/numeric/odeint/stepper/controlled_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>

#include <vector>

namespace jeffreys::detail {

/// The leg's measure of a step's error, as Odeint takes it.
struct leg_error {
    using table = std::vector<double>;

    const ode_leg* leg;
    table sizes;
    table weights;

    template <class Algebra>
    double error(Algebra& /*algebra*/, const table& state, const table& rates, const table& errors,
                 double step) {
        for (std::size_t i = 0; i < state.size(); ++i) {
            sizes[i] = std::max(std::abs(state[i]), std::abs(step * rates[i]));
        }
        leg->weigh(sizes.data(), weights.data());
        return weighted_peak(errors.data(), weights.data(), std::ssize(errors));
    }
};

JEFFREYS_INLINE void integrate_by_odeint(ode_leg& leg) {
    namespace odeint = boost::numeric::odeint;
    using table = leg_error::table;
    table state(leg.state.begin(), leg.state.end());
    odeint::controlled_runge_kutta<odeint::runge_kutta_dopri5<table>, leg_error> stepper(
        leg_error{&leg, state, state});
    const auto rates = [&](const table& from, table& change, double at) {
        leg.rates(at, from.data(), change.data());
    };
    double step = 1e-6 * (leg.end - leg.begin);

    const auto reach = [&](double stop) {
        while (leg.time < stop) {
            if (leg.steps_left-- <= 0) {
                leg.failure = "max_steps is used up. If the equations are stiff, use cvodes";
                return false;
            }
            if (leg.time + step == leg.time) {
                leg.failure = leg.obstacle();
                return false;
            }
            const bool last = step >= stop - leg.time;
            double tried = last ? stop - leg.time : step;
            if (stepper.try_step(rates, state, leg.time, tried) == odeint::success && last) {
                leg.time = stop;
                tried = std::max(tried, step);
            }
            step = tried;
        }
        std::ranges::copy(state, leg.state.data());
        return true;
    };
    for (const double stop : leg.stops) {
        if (!reach(stop)) {
            return;
        }
        leg.record();
    }
    reach(leg.end);
}

} // namespace jeffreys::detail
