#include <jeffreys/core/box.hpp>

#include "support/samplers.hpp"

#include <cmath>

namespace {
constexpr jf::run_plan few_steps{.warmup = 0, .steps = 20};
}

TEST_CASE("a walker that starts outside the support, or at NaN, is named") {
    jf::matrix start = jf::draw_start(jf::box(1, 0, 1), 8, 1);
    start(5, 0) = 50;
    CHECK_REFUSED(testing::sample({.likelihood = testing::unit_cube}, start, few_steps),
                  "walker 5 starts at (50)");
    CHECK_REFUSED(testing::sample({.prior = testing::unit_cube}, start, few_steps),
                  "walker 5 starts at (50)");
    start(2, 0) = std::nan("");
    CHECK_REFUSED(testing::sample({}, start, few_steps), "walker 2 starts at (nan)");
}

TEST_CASE("walkers that do not span the space are refused, with both ranks") {
    jf::matrix start = testing::normals(8, 2);
    start.col(1) = 2 * start.col(0);
    CHECK_REFUSED(testing::sample({}, start, few_steps), "rank 1 and need rank 2");
    start.col(1) = 1e9 + 0.3 * start.col(0).array(); // a line, up to rounding
    CHECK_REFUSED(testing::sample({}, start, few_steps), "rank 1 and need rank 2");
    start.setConstant(0.1);
    CHECK_REFUSED(testing::sample({}, start, few_steps), "rank 0 and need rank 2");
    CHECK(testing::sample({.move = "hamiltonian"}, start, few_steps).steps() == 20);
    CHECK(testing::sample({}, 1 + 1e-9 * testing::normals(8, 2).array(), few_steps).steps() == 20);
}

TEST_CASE("in 5 dimensions, 5 walkers are refused, 9 allowed on request, and 10 accepted") {
    const testing::recipe on_request{.options = {.allow_few_walkers = true}};
    CHECK_REFUSED(testing::sample(on_request, testing::normals(5, 5), few_steps), "cannot span");
    CHECK_REFUSED(testing::sample({}, testing::normals(9, 5), few_steps), "allow_few_walkers");
    CHECK(testing::sample(on_request, testing::normals(9, 5), few_steps).walkers() == 9);
    CHECK(testing::sample({}, testing::normals(10, 5), few_steps).walkers() == 10);
    CHECK_REFUSED(testing::sample({.move = "snooker"}, testing::normals(5, 1), few_steps),
                  "at least 6");
    CHECK_REFUSED(testing::sample({.options = {.walkers = 12}}, testing::normals(10, 5), few_steps),
                  "one row for each");
}

TEST_CASE("every stored log density is the density at its stored point, for any layout of start") {
    const jf::matrix wide = testing::normals(24, 6);
    const auto strided = wide(Eigen::seqN(0, 24), Eigen::seqN(0, 3, 2));
    const testing::recipe parts{
        .prior = testing::normal(3), .rungs = {1, 0.5, 0.1}, .options = {.walkers = 8}};
    jf::vector gradient(3);
    const auto chain =
        testing::sample(parts, strided, few_steps, [&](const jf::sampler_state& state) {
            for (jf::Index row = 0; row < state.walkers.size(); ++row) {
                CHECK(state.walkers.tempered.values[row] ==
                      parts.likelihood(state.walkers.points.row(row), gradient));
                CHECK(state.walkers.reference.values[row] ==
                      parts.prior(state.walkers.points.row(row), gradient));
            }
            return false;
        });
    for (jf::Index row = 0; row < chain.points().rows(); ++row) {
        const jf::vector x = chain.points().row(row);
        CHECK(chain.log_prob().data()[row] ==
              parts.prior(x, gradient) + parts.likelihood(x, gradient));
    }
    CHECK(testing::sample(parts, Eigen::MatrixXd(strided), few_steps).points() == chain.points());
}

TEST_CASE("bad plans and periods are refused") {
    const jf::matrix start = testing::normals(8, 2);
    CHECK_REFUSED(testing::sample({}, start, {.thin = 0}), "thin is 0");
    CHECK_REFUSED(testing::sample({}, start, {.steps = -1}), "steps is -1");
    CHECK_REFUSED(testing::sample({.options = {.periods = {{2, 0, 1}}}}, start, few_steps),
                  "does not exist");
    CHECK_REFUSED(testing::sample({.options = {.periods = {{0, 1, 1}}}}, start, few_steps),
                  "lower first");
    CHECK_REFUSED(testing::sample({}, jf::matrix(), few_steps), "0 starting points");
}
