// From stiff equations to a report and a simpler model. An enzyme binds its substrate fast,
// E + S <-> ES -> E + P; the product decays, and so may the enzyme. Nobody tells the reduction of
// Michaelis and Menten. Afterwards, `jeffreys report kinetics` draws it all.

#include <jeffreys/geometry/reduce_model.hpp>
#include <jeffreys/model/cvodes.hpp>
#include <jeffreys/model/fit_code.hpp>
#include <jeffreys/model/output_noise.hpp>
#include <jeffreys/model/parameters.hpp>
#include <jeffreys/report/prepare_report.hpp>
#include <jeffreys/report/reduction_file.hpp>
#include <jeffreys/run/sample_manifold.hpp>

#include <iostream>
#include <string>
#include <vector>

namespace jf = jeffreys;

// The states are E, S, ES and P. After the five rates, k holds the dose of substrate.
constexpr jf::ode_model kinetics{
    .parameters = 5,
    .states = 4,
    .observables = 1,
    .inputs = 1,
    .start =
        [](const auto& k, auto& y) {
            y[0] = 0.1;
            y[1] = k[5];
        },
    .rates =
        [](double /*t*/, const auto& y, const auto& k, auto& dy) {
            const auto binding = k[0] * y[0] * y[1] - k[1] * y[2];
            const auto conversion = k[2] * y[2];
            dy[0] = conversion - binding - k[4] * y[0];
            dy[1] = -binding;
            dy[2] = binding - conversion;
            dy[3] = conversion - k[3] * y[3];
        },
    .observe = [](double /*t*/, const auto& y, const auto& /*k*/, auto& seen) { seen[0] = y[3]; }};

int main(int argc, char** argv) {
    const bool quick = argc > 1 && std::string(argv[1]) == "--quick"; // too short to converge
    const std::vector<double> times{0.5, 1, 2, 4, 6, 9, 13, 18, 24, 32};
    const jf::ode_decoder product(kinetics, {{times, {0.5}}, {times, {4}}}, {.solver = jf::cvodes});
    const auto named = jf::name_parameters(product, {"bind", "unbind", "convert", "decay", "wear"});
    const jf::lognormal_decoder model(jf::log10_parameters(named), jf::vector::Constant(20, 0.05));
    const jf::box region(jf::vector{{0, 0, -1, -3, -5}}, jf::vector{{5, 5, 1, -0.5, -1}});

    // Stand-ins for measurements, with 5% of noise.
    const jf::vector errors = 0.05 * jf::random_stream(1).normals(20, 1);
    const jf::vector truth{{2000, 3000, 4, 0.05, 1e-4}};
    const jf::vector measured = product.output(truth).array() * errors.array().exp();
    const jf::vector data = model.in_noise_units(measured);

    const jf::manifold_run run = jf::sample_manifold(model, {.folder = "kinetics",
                                                             .region = region,
                                                             .walkers = quick ? 12 : 24,
                                                             .temperatures = quick ? 2 : 3,
                                                             .volume = true,
                                                             .warmup = quick ? 0 : 300,
                                                             .steps = quick ? 4 : 2000,
                                                             .seed = 1,
                                                             .threads = 0,
                                                             .overwrite = true});
    std::cout << (run.summary.verdict.converged ? "Converged. " : "Not converged. ")
              << run.summary.resolution.value_or(jf::resolution{}).statement() << '\n';

    const jf::matrix samples = run.chain.read_steps(run.chain.steps() - 1, 1);
    const jf::vector start = jf::fit_codes(model, data.transpose(), samples, region).row(0);
    const jf::reduce_options options{.fewest_parameters = quick ? 3 : 1};
    const auto reduced = jf::reduce_model(model, data, start, region, options);
    std::cout << to_string(reduced.table);
    for (jf::Index i = 0; const std::string& name : reduced.model.parameter_names()) {
        std::cout << name << " = " << reduced.fit[i++] << '\n';
    }
    if (const auto& count = run.summary.models) {
        const jf::estimate length = count->description_length(-reduced.table.full_chi_squared / 2);
        std::cout << "The full model's description length is " << length.value << " +- "
                  << length.error << " nats. " << count->warning << '\n';
    }

    jf::write_reduction("kinetics", reduced.table);
    jf::prepare_report("kinetics", {.decoder = model}, jf::openmp_executor());
    return reduced.fit.size() == 3 ? 0 : 1;
}
