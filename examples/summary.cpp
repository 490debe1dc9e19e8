// A table of a chain's parameters, with a verdict by stricter thresholds than the default ones.

#include <jeffreys/sampling/moves/de_move.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/statistics/chain_summary.hpp>

#include <cmath>
#include <iostream>
#include <string>
#include <vector>

namespace jf = jeffreys;

int main() {
    const auto log_prob = [](const jf::vector& x) { return -x.squaredNorm() / 2; };
    auto sampler = jf::sampler(log_prob, jf::de_move{}, {.walkers = 32, .seed = 1});
    const auto chain =
        sampler.run(jf::random_stream(1).normals(32, 3), {.warmup = 500, .steps = 3'000});

    const std::vector<std::string> names{"slope", "intercept", "log scatter"};
    const jf::chain_summary table = jf::summarise(chain, names, {.min_ess = 1000});
    std::cout << table;

    const jf::estimate sd = table.parameters[0].sd;
    return table.verdict.converged && std::abs(sd.value - 1) < 4.5 * sd.error ? 0 : 1;
}
