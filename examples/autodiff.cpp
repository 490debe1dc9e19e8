// Fits a mixture of two normals with the Hamiltonian move, and writes no gradient or Jacobian.

#include <jeffreys/sampling/autodiff_density.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include <cmath>
#include <iostream>

namespace jf = jeffreys;

int main() {
    jf::vector y = 0.5 * jf::random_stream(7).normals(60, 1).array() - 1;
    y.tail(20).array() += 3;

    const auto parameters = jf::constraints().ordered("mu", 2).positive("sigma").simplex("w", 2);
    const auto log_prob = [y](const auto& p) {
        const auto &mu0 = p[0], &mu1 = p[1], &sigma = p[2], &w0 = p[3], &w1 = p[4];
        auto sum = -(mu0 * mu0 + mu1 * mu1) / 8 - sigma;
        for (const double seen : y) {
            const auto a = log(w0 / sigma) - pow((seen - mu0) / sigma, 2) / 2;
            const auto b = log(w1 / sigma) - pow((seen - mu1) / sigma, 2) / 2;
            sum += max(a, b) + log1p(exp(-abs(a - b)));
        }
        return isnan(sum) ? -jf::infinity : sum; // far out, the squares overflow
    };
    auto sampler = jf::sampler(jf::autodiff_density(log_prob), jf::hamiltonian_move{},
                               {.seed = 1, .constraints = parameters});
    const jf::chain chain = sampler.run(jf::draw_start(parameters, 8, 1), {.warmup = 300});

    const jf::vector mean = chain.points().colwise().mean();
    std::cout << "mu " << mean[0] << " and " << mean[1] << ", sigma " << mean[2] << ", weights "
              << mean[3] << " and " << mean[4] << '\n';
    return jf::diagnose(chain, parameters.names()).converged ? 0 : 1;
}
