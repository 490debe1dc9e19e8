// Must not compile. Each comment holds words that the compiler's messages must have.

#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/sampler.hpp>

namespace jf = jeffreys;

struct nothing {};

void misuse(const jf::network<float>& decoder, const jf::matrix& start) {
    const auto density = [](const jf::vector& x) { return -x.squaredNorm(); };
    // error: a log density must be
    jf::sampler([](double x) { return x; }, jf::stretch_move{}, {.seed = 1});
    // error: a move must offer
    jf::sampler(density, nothing{});
    // error: a ladder must offer
    jf::sampler(density, jf::stretch_move{}, 6, {.seed = 1});
    // error: an executor must offer
    jf::sampler(density, jf::stretch_move{}, {.seed = 1}, 4);
    // error: the Hamiltonian move needs gradients
    jf::sampler(density, jf::hamiltonian_move{}).run(start, {});
    // error: an observer returns
    jf::sampler(density, jf::stretch_move{}).run(start, {}, [](const jf::sampler_state&) {
        return 1.0;
    });
    // error: jeffreys_density needs a decoder
    jf::jeffreys_density(nothing{}, jf::box(3, 0, 1));
    // error: must be a region
    jf::jeffreys_density(decoder, nothing{});
}
