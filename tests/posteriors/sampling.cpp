// A short form of `posteriors all all --seeds 10`.

#include <jeffreys/sampling/moves/any_move.hpp>
#include <jeffreys/sampling/moves/de_move.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/sampling/start.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include "posteriors/models.hpp"
#include "support/testing.hpp"

namespace {

struct outcome {
    bool converged;
    bool right;
};

outcome sample(const std::string& name, const jf::any_move& move, jf::Index walkers,
               const jf::run_plan& plan, bool gather = true) {
    const posteriors::model posterior = posteriors::load(testing::shared("posteriors"), name);
    auto sampler =
        jf::sampler(posterior.density, move,
                    {.seed = 1, .constraints = posterior.parameters, .gather_walkers = gather});
    const jf::chain chain = sampler.run(jf::draw_start(posterior.parameters, walkers, 1), plan);
    return {jf::diagnose(chain).converged,
            errors_of(posterior, quantities_of(posterior, chain.points())).right()};
}

} // namespace

TEST_CASE("the Hamiltonian move converges on each posterior from standard normal starts") {
    for (const std::string name : posteriors::names) {
        CAPTURE(name);
        const outcome found = sample(name, jf::hamiltonian_move{}, 24, {1000, 400});
        CHECK(found.converged);
        CHECK(found.right);
    }
}

TEST_CASE("ensemble moves converge where walkers start stranded") {
    for (const std::string name : {"kidiq", "kilpisjarvi", "earnings"}) {
        CAPTURE(name);
        for (const outcome found : {sample(name, jf::de_move{}, 32, {1500, 3000}),
                                    sample(name, jf::stretch_move{}, 32, {1500, 8000})}) {
            CHECK(found.converged);
            CHECK(found.right);
        }
    }
}

TEST_CASE("walkers that are left stranded give wrong moments, and are not called converged") {
    int wrong = 0;
    for (const std::string name : {"kidiq", "kilpisjarvi", "earnings"}) {
        CAPTURE(name);
        const outcome found = sample(name, jf::de_move{}, 32, {1500, 3000}, false);
        CHECK((found.right || !found.converged));
        wrong += found.right ? 0 : 1;
    }
    CHECK(wrong > 0);
}
