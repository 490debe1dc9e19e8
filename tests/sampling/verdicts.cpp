#include <jeffreys/core/box.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include "support/funnels.hpp"
#include "support/reasons.hpp"
#include "support/samplers.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

TEST_CASE("a walker in a mode of weight 1e-12 is brought in, or else reported as stuck" *
          doctest::test_suite("slow")) {
    const testing::density two_modes = [](const jf::vector& x, jf::vector& /*gradient*/) {
        const double spike = std::log(1e-12 / 1e-4) - (x.array() - 50).square().sum() / 2e-4;
        const double bulk = -x.squaredNorm() / 2;
        return std::max(spike, bulk) + std::log1p(std::exp(-std::abs(spike - bulk)));
    };
    jf::matrix start = testing::normals(16, 2);
    const jf::run_plan plan{.warmup = 200, .steps = 4000};
    CHECK(jf::diagnose(testing::sample({.likelihood = two_modes}, start, plan)).converged);
    start.row(11).setConstant(50);
    CHECK(testing::sample({.likelihood = two_modes}, start, plan).points().maxCoeff() < 10);
    const auto found = jf::diagnose(testing::sample(
        {.likelihood = two_modes, .options = {.seed = 1, .gather_walkers = false}}, start, plan));
    CHECK_FALSE(found.converged);
    CHECK(found.reasons.at(0).starts_with("stuck: walker 11 "));
}

TEST_CASE("200 walkers started too wide in 100 dimensions are not called converged" *
          doctest::test_suite("slow")) {
    const testing::density correlated = [](const jf::vector& x, jf::vector& /*gradient*/) {
        return -(x[0] * x[0] + (x.tail(99) - 0.9 * x.head(99)).squaredNorm() / (1 - 0.81)) / 2;
    };
    // 100 kept steps are too few for any chain, so the rule on length is left out.
    const jf::convergence_criteria any_length{.min_times = 0};
    const auto chain = testing::sample({.likelihood = correlated}, 10 * testing::normals(200, 100),
                                       {.warmup = 5000, .steps = 5000, .thin = 50});
    const jf::verdict found = jf::diagnose(chain, {}, any_length);
    REQUIRE_FALSE(found.converged);
    CHECK(found.reasons.at(0).starts_with("drift"));
    CHECK(
        jf::diagnose(jf::point_set(testing::normals(20'000, 100), 200), {}, any_length).converged);
}

TEST_CASE("modes that do not mix are not called converged, and a ladder mixes them" *
          doctest::test_suite("slow")) {
    const testing::density far_apart = [](const jf::vector& x, jf::vector& gradient) {
        gradient = -x;
        gradient[0] += std::copysign(10.0, x[0]);
        return -gradient.squaredNorm() / 2;
    };
    jf::matrix start = testing::normals(16, 3);
    start.col(0) += 10 * start.col(0).cwiseSign();
    const jf::run_plan plan{.warmup = 500, .steps = 6000};
    const auto apart = jf::diagnose(testing::sample({.likelihood = far_apart}, start, plan));
    REQUIRE_FALSE(apart.converged);
    CHECK(apart.max_rhat > 1.05);

    // Swaps with a rung that is too cold spread both modes over all walkers, and mix nothing.
    const auto swapped = jf::diagnose(
        testing::sample({.likelihood = far_apart, .move = "hamiltonian", .rungs = {1, 0.8}}, start,
                        {.warmup = 200, .steps = 2000}));
    CHECK(swapped.max_rhat < 1.05);
    REQUIRE_FALSE(swapped.converged);
    CHECK(swapped.reasons.back().starts_with("modes that never mix"));

    const auto mixed = testing::sample(
        {.likelihood = far_apart, .rungs = jf::geometric_ladder(4, 3)}, start, plan);
    CHECK(jf::diagnose(mixed).converged);
    CHECK(mixed.state.round_trips > 0);
    CHECK_AGREES(jf::mean_estimate(mixed.coordinate(0)), 0);
}

TEST_CASE("a coordinate that never changes is reported as stuck") {
    jf::matrix points = testing::normals(4000, 3);
    CHECK(jf::diagnose(jf::point_set(points, 8)).converged);
    points.col(1).setConstant(3);
    CHECK(jf::diagnose(jf::point_set(points, 8))
              .reasons.at(0)
              .starts_with("stuck: x1 never changed"));
}

TEST_CASE("a walker that starts far out leaves the sd right, or is flagged" *
          doctest::test_suite("slow")) {
    for (const jf::Index warmup : {0, 1000}) {
        for (std::uint64_t seed = 1; seed <= 2; ++seed) {
            jf::matrix start = testing::normals(32, 3, seed);
            start(7, 0) = 1000;
            const jf::chain chain = testing::sample({.move = "de", .options = {.seed = seed}},
                                                    start, {.warmup = warmup, .steps = 20'000});
            const jf::verdict found = jf::diagnose(chain);
            const double sd = std::sqrt(chain.coordinate(0).array().square().mean());
            if (warmup == 0) {
                CHECK(sd > 1.1);
                CHECK_REASON(found, "walker 7 ");
            } else if (found.converged) {
                CHECK(std::abs(sd - 1) < testing::allowed_sigmas / std::sqrt(2 * found.min_ess));
            }
        }
    }
}

TEST_CASE("the centred eight schools are right or flagged, with divergences or without" *
          doctest::test_suite("slow")) {
    const auto check = [](const jf::chain& chain) {
        const jf::matrix log_tau = chain.coordinate(1);
        if (jf::diagnose(chain).converged) {
            CHECK_AGREES(jf::mean_estimate(log_tau), 0.802);
            CHECK_AGREES(jf::mean_estimate((log_tau.array() < std::log(0.5)).cast<double>()),
                         0.101);
        }
    };
    testing::recipe schools{.likelihood = testing::centred_schools, .move = "hamiltonian"};
    for (std::uint64_t seed = 1; seed <= 6; ++seed) {
        schools.options.seed = seed;
        jf::chain chain = testing::sample(schools, testing::normals(24, 10, seed),
                                          {.warmup = 500, .steps = 1000});
        CHECK(chain.state.divergent_starts.rows() ==
              std::min<jf::Index>(chain.state.divergences, 256));
        check(chain);
    }
    schools.move = "de";
    const jf::chain slow = testing::sample(schools, testing::normals(40, 10),
                                           {.warmup = 5000, .steps = 40'000, .thin = 10});
    CHECK_REASON(jf::diagnose(slow, {}, {.max_rhat = 2, .min_ess = 0, .min_times = 0}), "a funnel");
}

TEST_CASE("the record of divergences is bounded, and keeps the latest") {
    jf::sampler_state state;
    state.plan.warmup = 0;
    state.walkers.points = jf::matrix::Zero(2, 3);
    for (int i = 0; i < 1000; ++i) {
        state.walkers.points(1, 0) = i;
        jf::detail::record_divergence(state, 1);
    }
    CHECK(state.divergences == 1000);
    CHECK(state.divergent_starts.rows() == 256);
    CHECK(state.divergent_starts.col(0).minCoeff() == 1000 - 256);
}

TEST_CASE("an evidence is right or flagged once some walkers have found a spike" *
          doctest::test_suite("slow")) {
    const auto run = [](jf::Index dimension, double width, jf::Index found) {
        const testing::density spike_and_slab = [=](const jf::vector& x, jf::vector& /*gradient*/) {
            const auto log_part = [&](double weight, double sd) {
                return std::log(weight) - x.squaredNorm() / (2 * sd * sd) -
                       static_cast<double>(dimension) *
                           std::log(sd * std::sqrt(2 * std::numbers::pi));
            };
            const double slab = log_part(0.1, 0.1);
            const double spike = log_part(0.9, width);
            return std::max(slab, spike) + std::log1p(std::exp(-std::abs(slab - spike)));
        };
        const testing::density cube = [](const jf::vector& x, jf::vector& /*gradient*/) {
            return x.cwiseAbs().maxCoeff() < 0.5 ? 0 : -jf::infinity;
        };
        jf::matrix start = jf::draw_start(jf::box(dimension, -0.5, 0.5), 256, 1);
        start.topRows(found) *= 3 * width;
        return testing::sample({.likelihood = spike_and_slab,
                                .prior = cube,
                                .move = "de",
                                .rungs = jf::ladder_to_temperature(7, 100).down_to_prior(),
                                .adaptive = true,
                                .options = {.walkers = 32, .seed = 1}},
                               start, {.warmup = 1000, .steps = 4000});
    };
    for (const jf::Index found : {1, 40}) {
        const jf::chain trapped = run(10, 0.01, found);
        CHECK_REASON(jf::diagnose(trapped), "levels that never mix");
        jf::estimate stones{0, jf::infinity};
        testing::error_of([&] { stones = jf::stepping_stone_evidence(trapped); }); // or a gap
        CHECK(stones.error == jf::infinity);
    }
    const jf::chain mixed = run(3, 0.03, 0);
    const jf::verdict found = jf::diagnose(mixed);
    CHECK(found.converged);
    CHECK(found.notes.back().ends_with(jf::evidence_assumption));
    CHECK_AGREES(jf::stepping_stone_evidence(mixed), 0);
    CHECK_DIFFERS(jf::stepping_stone_evidence(mixed), std::log(0.1));
}
