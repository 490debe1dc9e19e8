// A dose-response fit in which every low dose fails and every high dose works. The likelihood then
// peaks at an infinite slope, but under the Jeffreys prior the posterior is proper.

#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/model/autodiff_decoder.hpp>
#include <jeffreys/model/output_noise.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/posterior.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>

#include <cmath>
#include <iostream>

namespace jf = jeffreys;

int main() {
    const jf::vector doses = jf::vector::LinSpaced(8, -3.5, 3.5);
    const Eigen::Array<bool, Eigen::Dynamic, 1> worked = doses.array() > 0;

    const jf::autodiff_decoder chances(2, doses.size(), [=](const auto& x, auto& p) {
        for (jf::Index i = 0; i < p.size(); ++i) {
            p[i] = 1 / (1 + exp(-x[0] - x[1] * doses[i]));
        }
    });
    const jf::bernoulli_decoder trials(chances);
    const jf::jeffreys_density prior(trials, jf::box(2, -50, 50));
    const auto likelihood = [=](const jf::vector& x) {
        const Eigen::ArrayXd p = chances.output(x);
        return worked.select(p, 1 - p).log().sum();
    };
    auto sampler = jf::sampler(jf::posterior(prior, likelihood), jf::stretch_move{}, {.seed = 1});
    const jf::chain chain =
        sampler.run(jf::draw_start(jf::box(2, -1, 1), 16, 1), {.warmup = 500, .steps = 5000});

    const jf::estimate intercept = jf::mean_estimate(chain.coordinate(0));
    const jf::estimate slope = jf::mean_estimate(chain.coordinate(1));
    std::cout << "Posterior means: intercept " << intercept.value << " +- " << intercept.error
              << ", slope " << slope.value << " +- " << slope.error << '\n';
    // The data are symmetric, and a flat prior would put the slope above 25.
    return std::abs(intercept.value) < 5 * intercept.error && slope.value < 10 ? 0 : 1;
}
