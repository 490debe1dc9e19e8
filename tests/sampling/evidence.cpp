#include <jeffreys/core/box.hpp>
#include <jeffreys/statistics/evidence.hpp>

#include "support/samplers.hpp"

#include <cmath>
#include <numbers>

namespace {

constexpr double log_evidence_per_dimension = -3.22650; // log N(0; 0, 101)

/// Prior N(0, 10^2) and normalised likelihood N(0, 1), in three dimensions.
jf::chain sample_for_evidence(const jf::ladder& rungs, bool adaptive, std::uint64_t seed,
                              jf::Index steps) {
    const testing::density likelihood = [](const jf::vector& x, jf::vector& /*gradient*/) {
        return -(x.squaredNorm() + 3 * std::log(2 * std::numbers::pi)) / 2;
    };
    return testing::sample({.likelihood = likelihood,
                            .prior = testing::normal(10),
                            .move = "de",
                            .rungs = rungs,
                            .adaptive = adaptive,
                            .options = {.seed = seed}},
                           3 * testing::normals(10, 3, seed), {.warmup = 200, .steps = steps});
}

} // namespace

TEST_CASE("evidence error bars cover the truth as often as they claim, over 100 seeds" *
          doctest::test_suite("slow")) {
    constexpr int seeds = 100;
    Eigen::ArrayXXd sigmas(seeds, 2);
    for (int seed = 0; seed < seeds; ++seed) {
        const auto chain = sample_for_evidence(jf::ladder_to_temperature(6, 150).down_to_prior(),
                                               false, seed, 1500);
        sigmas(seed, 0) =
            testing::sigmas(jf::stepping_stone_evidence(chain), 3 * log_evidence_per_dimension);
        sigmas(seed, 1) =
            testing::sigmas(jf::thermodynamic_evidence(chain), 3 * log_evidence_per_dimension);
    }
    for (const auto& distances : sigmas.colwise()) {
        const auto coverage = [&](double bars, double claimed) {
            return jf::estimate{static_cast<double>((distances < bars).count()) / seeds,
                                std::sqrt(claimed * (1 - claimed) / seeds)};
        };
        MESSAGE("within 1 and 2 error bars: ", (distances < 1).count(), " and ",
                (distances < 2).count());
        CHECK_AGREES(coverage(1, 0.6827), 0.6827);
        CHECK_AGREES(coverage(2, 0.9545), 0.9545);
        CHECK_DIFFERS(coverage(1, 0.9545), 0.9545); // two bars of half the size
        CHECK_DIFFERS(coverage(2, 0.6827), 0.6827); // one bar of twice the size
    }
}

TEST_CASE("an adaptive ladder gives the evidence from its frozen betas" *
          doctest::test_suite("slow")) {
    const jf::ladder start = jf::ladder_to_temperature(7, 30).down_to_prior();
    const auto chain = sample_for_evidence(start, true, 1, 8000);
    CHECK(chain.betas() != start.betas());
    CHECK(chain.betas() == chain.state.betas);
    for (const auto found :
         {jf::stepping_stone_evidence(chain), jf::thermodynamic_evidence(chain)}) {
        CHECK_AGREES(found, 3 * log_evidence_per_dimension);
        CHECK_DIFFERS(found, 2 * log_evidence_per_dimension);
    }
}

TEST_CASE("where the likelihood is 0 on half the prior, stepping stones count it and integration "
          "refuses") {
    const testing::density lower_half = [](const jf::vector& x, jf::vector& /*gradient*/) {
        return x[0] < 0.5 ? 0 : -jf::infinity;
    };
    const auto chain = testing::sample(
        {.likelihood = lower_half, .prior = testing::unit_cube, .rungs = {1, 0.1, 0}},
        jf::draw_start(jf::box(3, 0, 0.5), 10, 1), {.warmup = 100, .steps = 1000});
    CHECK_AGREES(jf::stepping_stone_evidence(chain), -std::numbers::ln2);
    CHECK_DIFFERS(jf::stepping_stone_evidence(chain), 0);
    CHECK_REFUSED(jf::thermodynamic_evidence(chain), "use stepping stones");
}

TEST_CASE("evidence is refused without beta 0, or across a gap in the ladder") {
    CHECK_REFUSED(jf::stepping_stone_evidence(sample_for_evidence({1, 0.5}, false, 1, 50)),
                  "ends at beta 0");
    CHECK_REFUSED(jf::stepping_stone_evidence(sample_for_evidence({1, 0}, false, 1, 50)),
                  "add rungs");
}
