// Enzyme kinetics, E + S <-> ES -> E + P, at two doses of substrate. Where binding is fast the
// equations are stiff, so they go to CVODES. Link jeffreys::sundials.

#include <jeffreys/density/noise_floor.hpp>
#include <jeffreys/model/cvodes.hpp>
#include <jeffreys/report/prepare_report.hpp>
#include <jeffreys/run/sample_manifold.hpp>

#include <iostream>
#include <vector>

namespace jf = jeffreys;

// The states are ES and P, from one unit of enzyme. k is the three rates, and then the dose.
constexpr jf::ode_model enzyme{
    .parameters = 3,
    .states = 2,
    .observables = 1,
    .inputs = 1,
    .start = [](const auto& /*k*/, auto& y) { y << 0, 0; },
    .rates =
        [](double /*t*/, const auto& y, const auto& k, auto& dy) {
            const auto binding = k[0] * (1 - y[0]) * (k[3] - y[0] - y[1]);
            dy << binding - (k[1] + k[2]) * y[0], k[2] * y[0];
        },
    .observe = [](double /*t*/, const auto& y, const auto& k, auto& seen) { seen << y[1] / k[3]; },
    .prepare = [](auto& k) { k.head(3) << pow(10, k[0]), pow(10, k[1]), pow(10, k[2]); }};

int main() {
    const std::vector times{0.25, 0.5, 1.0, 2.0, 4.0};
    const jf::ode_decoder decoder(
        enzyme, {{.times = times, .inputs = {1}}, {.times = times, .inputs = {4}}},
        {.solver = jf::cvodes, .tolerance = 1e-7});
    const auto run = jf::sample_manifold(
        decoder, {.folder = "enzyme",
                  .region = jf::box(3, -2, 4),
                  .walkers = 12,
                  .warmup = 200,
                  .steps = 600,
                  .seed = 1,
                  .threads = 0,
                  .parameter_names = {"log_bind", "log_unbind", "log_convert"}});
    jf::prepare_report("enzyme", {.decoder = decoder});

    const double error = jf::jacobian_error(decoder, run.chain.state.walkers.points.row(0));
    std::cout << (run.summary.verdict.converged ? "Converged. " : "Not converged. ")
              << run.summary.shape.value_or(jf::manifold_headline{}).sentence << '\n'
              << "Share of samples at the noise floor: " << run.summary.noise_floor_share << '\n'
              << "The Jacobian's error at one of them is " << error << ", within the stated "
              << decoder.jacobian_accuracy() << ".\n";
    return run.summary.noise_floor_share < 0.05 && error < decoder.jacobian_accuracy() ? 0 : 1;
}
