// Enzyme kinetics, E + S <-> ES -> E + P, as a black box in log rates. Where the rates make the
// equations stiff, the solver runs out of steps and throws, and the sampler rejects the point.

#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/geometry/shape.hpp>
#include <jeffreys/model/function_decoders.hpp>
#include <jeffreys/report/manifold_folder.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/sampler.hpp>

#include <boost/numeric/odeint/integrate/integrate_times.hpp>
#include <boost/numeric/odeint/integrate/max_step_checker.hpp>
#include <boost/numeric/odeint/stepper/generation.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>

#include <array>
#include <iostream>

namespace jf = jeffreys;
namespace odeint = boost::numeric::odeint;

constexpr double tolerance = 1e-8;
constexpr std::array times{0.0, 0.25, 0.5, 1.0, 2.0, 3.0, 4.0};

/// The product at each time, from one unit each of enzyme and substrate.
void solve(const jf::vector& log_rates, jf::vector& product) {
    using amounts = std::array<double, 2>; // ES and P
    const jf::vector k = log_rates.array().exp();
    const auto kinetics = [&](const amounts& now, amounts& change, double /*time*/) {
        const auto [bound, made] = now;
        change = {k[0] * (1 - bound) * (1 - bound - made) - (k[1] + k[2]) * bound, k[2] * bound};
    };
    amounts state{};
    jf::Index next = 0;
    odeint::integrate_times(
        odeint::make_controlled<odeint::runge_kutta_dopri5<amounts>>(tolerance, tolerance),
        kinetics, state, times, 1e-3,
        [&](const amounts& now, double /*time*/) { product[next++] = now[1]; },
        odeint::max_step_checker(40));
}

int main() {
    const jf::finite_difference_decoder decoder(3, times.size(), solve, {.accuracy = tolerance});
    auto sampler = jf::sampler(jf::jeffreys_density(decoder, jf::box(3, -4, 4)), jf::stretch_move{},
                               {.seed = 1, .failures = jf::on_failure::reject});
    const auto summary = jf::manifold_to_folder(
        "enzyme", sampler, jf::draw_start(jf::box(3, -1, 1), 16, 1), {.warmup = 300, .steps = 3000},
        {.folder = {.parameter_names = {"log_bind", "log_unbind", "log_convert"}}});

    const jf::stored_chain samples("enzyme");
    std::cout << (summary.diagnosis.converged ? "Converged. " : "Not converged. ")
              << jf::describe_shape(jf::read_widths("enzyme"), 3) << '\n'
              << samples.state.failures << " of " << samples.state.evaluations
              << " evaluations failed.\n"
              << "Share of samples at the noise floor: " << jf::noise_floor_share(decoder, samples)
              << '\n';
    return samples.state.failures > 0 && jf::noise_floor_share(decoder, samples) < 0.05 ? 0 : 1;
}
