#include <jeffreys/core/box.hpp>
#include <jeffreys/sampling/autodiff_density.hpp>
#include <jeffreys/statistics/evidence.hpp>

#include "support/samplers.hpp"

#include <cmath>
#include <numbers>
#include <string>

namespace {

jf::constraints every_rule() {
    return jf::constraints()
        .simplex("share", 3)
        .positive("rate")
        .between("chance", 2, 4)
        .ordered("cut", 2);
}

// Dirichlet(2, 3, 5), Gamma(3, 1), 2 + 2 Beta(2, 4), and two sorted standard normals.
double known_shapes(const jf::vector& x, jf::vector& gradient) {
    gradient << 1 / x[0], 2 / x[1], 4 / x[2], 2 / x[3] - 1, 1 / (x[4] - 2) - 3 / (4 - x[4]), -x[5],
        -x[6];
    return std::log(x[0]) + 2 * std::log(x[1]) + 4 * std::log(x[2]) + 2 * std::log(x[3]) - x[3] +
           std::log(x[4] - 2) + 3 * std::log(4 - x[4]) - (x[5] * x[5] + x[6] * x[6]) / 2;
}

jf::vector known_means() {
    return jf::vector{
        {0.2, 0.3, 0.5, 3, 8.0 / 3, -std::numbers::inv_sqrtpi, std::numbers::inv_sqrtpi}};
}

testing::recipe with_every_rule(const std::string& move) {
    return {.likelihood = known_shapes,
            .move = move,
            .options = {.seed = 1, .constraints = every_rule()}};
}

} // namespace

TEST_CASE("every move samples constrained parameters, and none would without the Jacobian" *
          doctest::test_suite("slow")) {
    const testing::density no_jacobian = [](const jf::vector& free, jf::vector& /*gradient*/) {
        jf::vector x(7);
        jf::vector unused(7);
        return every_rule().constrain(free, x) > -jf::infinity ? known_shapes(x, unused)
                                                               : -jf::infinity;
    };
    const jf::matrix start = jf::draw_start(every_rule(), 24, 1);
    for (const std::string move : testing::move_names) {
        CAPTURE(move);
        const jf::Index steps = move == "hamiltonian" ? 300 : 2500;
        const jf::chain chain = testing::sample(with_every_rule(move), start, {steps / 2, steps});
        REQUIRE(chain.dimension() == 7);
        for (jf::Index i = 0; i < 7; ++i) {
            CHECK_AGREES(jf::mean_estimate(chain.coordinate(i)), known_means()[i]);
        }
        CHECK_AGREES(testing::mean_over(chain, [](const jf::vector& x) { return x[3] * x[3]; }),
                     12);
    }
    const jf::chain control = testing::sample({.likelihood = no_jacobian, .move = "de"},
                                              every_rule().unconstrain(start), {500, 2500});
    CHECK_DIFFERS(testing::mean_over(control, [](const jf::vector& y) { return std::exp(y[2]); }),
                  3);
}

TEST_CASE("the log probability of a constrained chain is the user's own, whatever the threads") {
    testing::recipe parts = with_every_rule("all");
    const jf::matrix start = jf::draw_start(every_rule(), 12, 1);
    const jf::chain chain = testing::sample(parts, start, {20, 20});
    jf::vector unused(7);
    for (jf::Index row = 0; row < chain.points().rows(); ++row) {
        CHECK(chain.log_prob().data()[row] ==
              doctest::Approx(known_shapes(chain.points().row(row), unused)).epsilon(1e-12));
    }
    CHECK(chain.state.position(11).transpose() == chain.points().bottomRows(1));
    parts.threads = 2;
    CHECK(testing::sample(parts, start, {20, 20}).points() == chain.points());
}

TEST_CASE("a ladder does not temper the Jacobian, so the evidence is right") {
    // Under a flat prior on the simplex, the mean of x0^3 x1 x2^5 is 2! 3! 1! 5! / 11!.
    const jf::constraints rules = jf::constraints().simplex("share", 3).between("chance", 0, 1);
    const testing::density likelihood = [](const jf::vector& x, jf::vector& gradient) {
        gradient << 3 / x[0], 1 / x[1], 5 / x[2], 2 / x[3];
        return 3 * std::log(x[0]) + std::log(x[1]) + 5 * std::log(x[2]) + 2 * std::log(x[3]);
    };
    const jf::chain chain = testing::sample({.likelihood = likelihood,
                                             .move = "all",
                                             .rungs = {1, 0.4, 0.1, 0},
                                             .options = {.seed = 1, .constraints = rules}},
                                            jf::draw_start(rules, 12, 1), {300, 1500});
    const double on_simplex = std::log(2 * 6 * 120 / 39'916'800.0);
    CHECK_AGREES(jf::stepping_stone_evidence(chain), on_simplex - std::log(3));
    CHECK_DIFFERS(jf::stepping_stone_evidence(chain), on_simplex - std::log(4));
    CHECK(chain.state.variance_between_replicas().size() == 4);
}

TEST_CASE("a region still bounds constrained parameters") {
    const jf::constraints rules = jf::constraints().positive("x", 3);
    const jf::box area(jf::vector::Constant(3, -1), jf::vector::Constant(3, 2));
    const auto slope = jf::autodiff_density([](const auto& x) { return log(x.prod()); });
    const jf::chain chain = jf::sampler(jf::posterior(area, slope), jf::hamiltonian_move{},
                                        {.seed = 1, .constraints = rules})
                                .run((0.1 * testing::normals(12, 3)).array() + 1, {200, 1000});
    CHECK_AGREES(jf::mean_estimate(chain.coordinate(0)), 4.0 / 3);
    CHECK_DIFFERS(jf::mean_estimate(chain.coordinate(0)), 1);
}

TEST_CASE("starts, periods and states that do not fit the constraints are refused") {
    testing::recipe parts = with_every_rule("de");
    jf::matrix start = jf::draw_start(every_rule(), 12, 1);
    jf::chain chain = testing::sample(parts, start, {1, 1});
    CHECK_REFUSED(testing::make_sampler({.move = "de"}).extend(chain, 2), "other constraints");
    CHECK_REFUSED(testing::sample(parts, testing::normals(12, 6), {}), "name 7 parameters");
    parts.options.periods = {{3, 0, 1}};
    CHECK_REFUSED(testing::sample(parts, start, {}), "rate has a period");
    start(4, 3) = -1;
    CHECK_REFUSED(testing::sample(with_every_rule("de"), start, {}),
                  "starting point 4 has rate = -1, which must be above 0");
}
