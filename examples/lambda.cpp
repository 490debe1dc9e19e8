// The sampler on a lambda: a banana in three dimensions.

#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include <cmath>
#include <iostream>

namespace jf = jeffreys;

int main() {
    const auto log_prob = [](const jf::vector& x) {
        const double bend = x[1] - x[0] * x[0] / 2;
        return -(x[0] * x[0] + bend * bend + x[2] * x[2]) / 2;
    };
    auto sampler = jf::sampler(log_prob, jf::stretch_move{}, {.walkers = 32, .seed = 1});
    const auto chain =
        sampler.run(jf::random_stream(1).normals(32, 3), {.warmup = 1'000, .steps = 20'000});

    const jf::estimate mean = jf::mean_estimate(chain.coordinate(1));
    const jf::verdict verdict = jf::diagnose(chain);
    std::cout << "mean of x1: " << mean.value << " +- " << mean.error << '\n'
              << "converged: " << verdict.converged << ", effective samples: " << verdict.min_ess
              << '\n';
    return verdict.converged && std::abs(mean.value - 0.5) < 4.5 * mean.error ? 0 : 1;
}
