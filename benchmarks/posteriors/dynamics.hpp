#pragma once

// Models that step through time.

#include <jeffreys/sampling/autodiff_density.hpp>

#include "data.hpp"
#include "models.hpp"

#include <boost/numeric/odeint/stepper/controlled_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>

#include <algorithm>
#include <array>

namespace posteriors {

inline model garch(const json& data) {
    const jf::vector y = vector_from(data.at("y"));
    const double sigma1 = data.at("sigma1");
    const auto log_prob = [=]<class Number>(const Eigen::VectorX<Number>& p) {
        Number sum = 0;
        Number variance = sigma1 * sigma1;
        for (const double seen : y) {
            const Number square = (seen - p[0]) * (seen - p[0]);
            sum += square / variance + log(variance);
            variance = p[1] + p[2] * square + p[3] * variance;
        }
        return or_rejected(-sum / 2);
    };
    // alpha1, beta1 and what they leave of 1 are a simplex.
    return {jf::constraints().real("mu").positive("alpha0").simplex("persistence", 3),
            jf::autodiff_density(log_prob),
            [](const jf::vector& p) { return jf::vector(p.head(4)); }};
}

/// Odeint's measure of a step's error, on the values alone. NaN counts as too much.
struct value_error {
    template <class Algebra, class State>
    double error(Algebra& /*algebra*/, const State& x, const State& rate, const State& errors,
                 double step) const {
        double worst = 0;
        for (std::size_t i = 0; i < x.size(); ++i) {
            const double size = std::abs(x[i].value) + step * std::abs(rate[i].value);
            const double share = std::abs(errors[i].value) / (1e-6 + 1e-6 * size);
            worst = std::isnan(share) ? jf::infinity : std::max(worst, share);
        }
        return worst;
    }
};

inline model lynx(const json& data) {
    namespace odeint = boost::numeric::odeint;
    const jf::vector later = vector_from(data.at("ts"));
    jf::vector times = jf::vector::Zero(later.size() + 1);
    times.tail(later.size()) = later;
    jf::matrix logs(times.size(), 2);
    logs << vector_from(data.at("y_init")).transpose(), matrix_from(data.at("y"));
    logs = logs.array().log();

    const auto log_prob = [=]<class Number>(const Eigen::VectorX<Number>& p) -> Number {
        using state = std::array<Number, 2>;
        const auto rates = [&](const state& z, state& rate, double /*time*/) {
            rate = {(p[0] - p[1] * z[1]) * z[0], (p[3] * z[0] - p[2]) * z[1]};
        };
        odeint::controlled_runge_kutta<odeint::runge_kutta_dopri5<state>, value_error> stepper;
        state z{p[4], p[5]};
        state squares{};
        double time = 0;
        double step = 0.1;
        for (jf::Index i = 0; i < times.size(); ++i) {
            for (int tries = 0; time < times[i] - 1e-12; ++tries) {
                if (tries == 2000) {
                    return -jf::infinity;
                }
                step = std::min(step, times[i] - time);
                stepper.try_step(rates, z, time, step);
            }
            for (int k = 0; k < 2; ++k) {
                squares[k] += pow(log(z[k]) - logs(i, k), 2);
            }
        }
        Number sum = normal(p[0], 1, 0.5) + normal(p[1], 0.05, 0.05) + normal(p[2], 1, 0.5) +
                     normal(p[3], 0.05, 0.05);
        for (int k = 0; k < 2; ++k) {
            const Number log_start = log(p[4 + k]);
            const Number log_sigma = log(p[6 + k]);
            sum += normal(log_start, std::log(10), 1) - log_start + normal(log_sigma, -1, 1) -
                   (times.size() + 1) * log_sigma - squares[k] / (2 * p[6 + k] * p[6 + k]);
        }
        return or_rejected(sum);
    };
    return {jf::constraints().positive("theta", 4).positive("z_init", 2).positive("sigma", 2),
            jf::autodiff_density(log_prob)};
}

} // namespace posteriors
