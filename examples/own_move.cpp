// A move of your own, mixed with the Hamiltonian move, on a density with a gradient.

#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/moves/mixture.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include <cmath>
#include <iostream>

namespace jf = jeffreys;

// Changes the sign of one coordinate. That is its own reverse, so the log correction is 0.
struct flip_move {
    static double propose(const jf::vector_view& point, const jf::partners& /*others*/,
                          jf::random_stream& random, jf::vector_ref proposal) {
        proposal = point;
        proposal[random.below(point.size())] *= -1;
        return 0;
    }
};

int main() {
    // A deep double well in each of three coordinates: eight modes.
    const jf::with_gradient wells([](const jf::vector& x, jf::vector& gradient) {
        gradient = -80 * x.array() * (x.array().square() - 1);
        return -20 * (x.array().square() - 1).square().sum();
    });
    const jf::mixture moves(jf::weighted(1, jf::hamiltonian_move{}), jf::weighted(1, flip_move{}));
    auto sampler = jf::sampler(wells, moves, {.seed = 1});
    const auto chain = sampler.run(1 + 0.1 * jf::random_stream(1).normals(16, 3).array(),
                                   {.warmup = 400, .steps = 2'000});

    const jf::estimate mean = jf::mean_estimate(chain.coordinate(0));
    std::cout << "mean of x0: " << mean.value << " +- " << mean.error << '\n';
    return jf::diagnose(chain).converged && std::abs(mean.value) < 4.5 * mean.error ? 0 : 1;
}
