// Fits a line with unknown scatter, and writes a run folder for `jeffreys report line_fit`.
// Run it again, or after a Ctrl-C, and it resumes.

#include <jeffreys/core/box.hpp>
#include <jeffreys/run/run_folder.hpp>
#include <jeffreys/sampling/moves/de_move.hpp>
#include <jeffreys/sampling/moves/mixture.hpp>
#include <jeffreys/sampling/moves/snooker_move.hpp>
#include <jeffreys/sampling/stop_on_signal.hpp>

#include <cmath>
#include <iostream>

namespace jf = jeffreys;

int main() {
    const jf::vector x = jf::vector::LinSpaced(50, 0, 10);
    const jf::vector y = 4.3 + (-0.96 * x + 0.5 * jf::random_stream(7).normals(50, 1)).array();

    // Slope, intercept and log scatter. Chi-squared rides along as a blob.
    const jf::box prior(jf::vector{{-5, 0, -5}}, jf::vector{{5, 10, 2}});
    const auto log_likelihood = [&](const jf::vector& p) {
        const double chi2 =
            (y.array() - p[0] * x.array() - p[1]).square().sum() * std::exp(-2 * p[2]);
        return jf::with_blob<1>{-chi2 / 2 - static_cast<double>(x.size()) * p[2], {chi2}};
    };
    const jf::mixture moves(jf::weighted(0.8, jf::de_move{}),
                            jf::weighted(0.2, jf::snooker_move{}));
    auto sampler = jf::sampler(jf::posterior(prior, log_likelihood), moves,
                               jf::geometric_ladder(3, 3), {.seed = 1});

    const jf::run_summary summary = jf::run_to_folder(
        "line_fit", sampler, jf::draw_start(prior, 32, 1), {.warmup = 1'000, .steps = 3'000},
        {.resume = true,
         .parameter_names = {"slope", "intercept", "log scatter"},
         .blob_names = {"chi2"}},
        jf::stop_on_signal{});

    const jf::stored_chain chain("line_fit");
    const jf::vector mean = chain.read_steps(0, chain.steps()).colwise().mean();
    std::cout << "slope " << mean[0] << ", intercept " << mean[1] << '\n';
    return summary.diagnosis.converged ? 0 : 1;
}
