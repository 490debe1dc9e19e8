// A posterior with two modes, a quarter of its mass in one, sampled with a ladder down to the
// prior.

#include <jeffreys/core/box.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/statistics/evidence.hpp>

#include <cmath>
#include <iostream>
#include <numbers>

namespace jf = jeffreys;

int main() {
    const jf::box prior(3, -10, 10);
    const auto log_likelihood = [](const jf::vector& x) {
        const double left = std::exp(-(x.array() + 4).square().sum() / 2);
        const double right = std::exp(-(x.array() - 4).square().sum() / 2);
        return std::log(0.25 * left + 0.75 * right) - 1.5 * std::log(2 * std::numbers::pi);
    };

    const jf::adaptive_ladder ladder{jf::ladder_to_temperature(6, 100).down_to_prior()};
    auto sampler =
        jf::sampler(jf::posterior(prior, log_likelihood), jf::stretch_move{}, ladder, {.seed = 1});
    const auto chain =
        sampler.run(jf::draw_start(prior, 32, 1), {.warmup = 2'000, .steps = 10'000});

    const jf::estimate stones = jf::stepping_stone_evidence(chain);
    const jf::estimate integral = jf::thermodynamic_evidence(chain);
    const jf::estimate left = jf::mean_estimate((chain.coordinate(0).array() < 0).cast<double>());
    const double exact = -prior.log_volume();
    std::cout << "log evidence: " << stones.value << " +- " << stones.error
              << " by stepping stones, " << integral.value << " +- " << integral.error
              << " by integration, " << exact << " exactly\n"
              << "share of the left mode: " << left.value << " +- " << left.error << '\n'
              << "swap rates: " << chain.state.swap_rates().transpose() << '\n'
              << "round trips: " << chain.state.round_trips << '\n';
    const bool right = std::abs(stones.value - exact) < 4.5 * stones.error &&
                       std::abs(left.value - 0.25) < 4.5 * left.error;
    return right ? 0 : 1;
}
