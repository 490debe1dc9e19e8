// A costly likelihood, steered by a cheap guide: a fine solver, and a coarse one for the same
// model.

#include <jeffreys/core/box.hpp>
#include <jeffreys/sampling/autodiff_density.hpp>
#include <jeffreys/sampling/moves/guided_move.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include <array>
#include <cmath>
#include <iostream>

namespace jf = jeffreys;

// A pendulum's angle after each second, by so many steps a second. Its parameters are its first
// angle, its stiffness and its friction.
auto pendulum(int steps) {
    return [steps](const auto& p) {
        constexpr std::array seen{0.38, -0.54, -0.45, 0.26, 0.38, -0.08};
        const double dt = 1.0 / steps;
        auto angle = p[0];
        auto speed = 0 * angle;
        auto sum = 0 * angle;
        for (const double measured : seen) {
            for (int i = 0; i < steps; ++i) {
                angle += dt / 2 * speed;
                speed -= dt * (p[1] * sin(angle) + p[2] * speed);
                angle += dt / 2 * speed;
            }
            sum -= (angle - measured) * (angle - measured) / (2 * 0.05 * 0.05);
        }
        return sum;
    };
}

int main() {
    const jf::box prior(jf::vector{{0.5, 1, 0}}, jf::vector{{1.5, 3, 1}});
    const auto fine = [solve = pendulum(400)](const jf::vector& p) { return solve(p); };
    const jf::guided_move move(jf::autodiff_density(pendulum(8)), {.guide_cost = 0.05});
    auto sampler = jf::sampler(jf::posterior(prior, fine), move, {.seed = 1});
    const auto chain = sampler.run(jf::draw_start(prior, 16, 1), {.warmup = 150, .steps = 400});

    const jf::verdict verdict = jf::diagnose(chain);
    std::cout << to_string(verdict)
              << static_cast<double>(chain.state.evaluations) / verdict.min_ess
              << " fine solves for each effective sample\n";
    return verdict.converged ? 0 : 1;
}
