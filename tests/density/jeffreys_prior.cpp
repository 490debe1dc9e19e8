#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/model/output_noise.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/posterior.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>

#include <support/shapes.hpp>
#include <support/testing.hpp>

TEST_CASE("coins under a Jeffreys prior have Beta(heads + 1/2, tails + 1/2) posteriors" *
          doctest::test_suite("slow")) {
    const Eigen::Array3d heads{0, 1, 4};
    const Eigen::Array3d tails{3, 4, 0};
    const jf::box cube(3, 0, 1);
    const jf::jeffreys_density prior(
        jf::bernoulli_decoder(testing::linear_map{jf::matrix::Identity(3, 3)}), cube);
    const auto likelihood = [&](const jf::vector& p) {
        return (heads * p.array().log() + tails * (1 - p.array()).log()).sum();
    };
    auto sampler = jf::sampler(jf::posterior(prior, likelihood), jf::stretch_move{}, {.seed = 1});
    const jf::chain chain =
        sampler.run(jf::draw_start(cube, 24, 1), {.warmup = 1000, .steps = 20'000});
    for (jf::Index i = 0; i < 3; ++i) {
        const jf::estimate mean = jf::mean_estimate(chain.coordinate(i));
        const double flips = heads[i] + tails[i];
        CHECK(testing::sigmas(mean, (heads[i] + 0.5) / (flips + 1)) < testing::allowed_sigmas);
        CHECK(testing::sigmas(mean, (heads[i] + 1) / (flips + 2)) >
              testing::allowed_sigmas); // flat prior
    }
}
