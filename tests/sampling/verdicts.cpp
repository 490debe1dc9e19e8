#include <jeffreys/statistics/diagnose.hpp>

#include "support/samplers.hpp"

#include <cmath>

TEST_CASE("a walker in a mode of weight 1e-12 is reported as stuck" * doctest::test_suite("slow")) {
    const testing::density two_modes = [](const jf::vector& x, jf::vector& /*gradient*/) {
        const double spike = std::log(1e-12 / 1e-4) - (x.array() - 50).square().sum() / 2e-4;
        const double bulk = -x.squaredNorm() / 2;
        return std::max(spike, bulk) + std::log1p(std::exp(-std::abs(spike - bulk)));
    };
    jf::matrix start = testing::normals(16, 2);
    const jf::run_plan plan{.warmup = 200, .steps = 4000};
    CHECK(jf::diagnose(testing::sample({.likelihood = two_modes}, start, plan)).converged);
    start.row(11).setConstant(50);
    const auto found = jf::diagnose(testing::sample({.likelihood = two_modes}, start, plan));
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
    CHECK(jf::diagnose(jf::point_set(points, 8)).reasons.at(0) == "stuck: x1 never changed");
}
