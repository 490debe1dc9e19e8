#include <jeffreys/core/constraints.hpp>
#include <jeffreys/core/random.hpp>

#include "support/testing.hpp"

#include <cmath>
#include <string>
#include <vector>

TEST_CASE("constraints invert, and their Jacobian and gradient agree with differences") {
    const jf::constraints rules = jf::constraints()
                                      .real("a")
                                      .between("b", -jf::infinity, 3)
                                      .between("c", -1, 4, 2)
                                      .ordered("d", 3)
                                      .positive_ordered("e", 2)
                                      .positive("f")
                                      .simplex("g", 4);
    REQUIRE(rules.dimension() == 14);
    REQUIRE(rules.free_dimension() == 13);
    const jf::vector weights = jf::random_stream(1).normals(14, 1);
    for (int seed = 2; seed < 6; ++seed) {
        const jf::vector free = jf::random_stream(seed).normals(13, 1);
        jf::vector point(14);
        const double log_jacobian = rules.constrain(free, point);
        CHECK((rules.unconstrain(point.transpose()).transpose() - free).norm() < 1e-13);

        jf::matrix jacobian(14, 13);
        jf::vector of_log_jacobian(13);
        for (jf::Index i = 0; i < 13; ++i) {
            const jf::vector step = 1e-6 * jf::vector::Unit(13, i);
            jf::vector up(14);
            jf::vector down(14);
            of_log_jacobian[i] =
                (rules.constrain(free + step, up) - rules.constrain(free - step, down)) / 2e-6;
            jacobian.col(i) = (up - down) / 2e-6;
        }
        // Each parameter depends on no later free coordinate, so the matrix is triangular.
        CHECK(jf::matrix(jacobian.triangularView<Eigen::StrictlyUpper>()).isZero());
        CHECK(jacobian.diagonal().array().abs().log().sum() ==
              doctest::Approx(log_jacobian).epsilon(1e-7));

        const jf::vector expected = jacobian.transpose().lazyProduct(weights);
        jf::vector found(13);
        rules.pull_back(free, point, weights, false, found);
        CHECK((found - expected).norm() < 1e-7);
        rules.pull_back(free, point, weights, true, found);
        CHECK((found - expected - of_log_jacobian).norm() < 1e-7);
    }
}

TEST_CASE("a point that overflows or rounds onto a bound has no weight") {
    const auto weight = [](const jf::constraints& rules, double free) {
        jf::vector point(rules.dimension());
        return rules.constrain(jf::vector::Constant(rules.free_dimension(), free), point);
    };
    const jf::constraints none;
    for (const double far : {-800.0, 800.0, std::nan("")}) {
        CHECK(weight(none.positive("x"), far) == -jf::infinity);
        CHECK(weight(none.between("x", 0, 1), far) == -jf::infinity);
        CHECK(weight(none.ordered("x", 3), far) == -jf::infinity);
        CHECK(weight(none.simplex("x", 3), far) == -jf::infinity);
    }
    CHECK(weight(none.between("x", 0, 1), 40) == -jf::infinity);
    CHECK(weight(none.between("x", 0, 1), -40) == doctest::Approx(-40));
    CHECK(weight(none.between("x", -1, 0), 40) == doctest::Approx(-40));
}

TEST_CASE("constraints name their parameters, and refuse what cannot be met") {
    const jf::constraints rules = jf::constraints().ordered("cut", 2).simplex("w", 2).real("mu");
    CHECK(rules.names() == std::vector<std::string>{"cut[0]", "cut[1]", "w[0]", "w[1]", "mu"});
    CHECK_REFUSED(rules.real("mu"), "two parameters are named mu");
    CHECK_REFUSED(rules.real("x", 0), "give 1 or more");
    CHECK_REFUSED(rules.simplex("x", 1), "give 2 or more");
    CHECK_REFUSED(rules.between("x", 1, 1), "lower bound first");
    CHECK_REFUSED(rules.between("x", 0, std::nan("")), "lower bound first");
    CHECK_REFUSED(rules.between("x", -1e308, 1e308), "infinity for none");
    CHECK_REFUSED(rules.unconstrain(jf::matrix{{1, 1, 0.5, 0.5, 0}}), "above cut[0] = 1");
    CHECK_REFUSED(rules.unconstrain(jf::matrix{{1, 2, 0.5, 0.6, 0}}), "w sums to 1.1");
    CHECK_REFUSED(rules.unconstrain(jf::matrix{{1, 2, 0, 1, 0}}), "w[0] = 0");
    CHECK_REFUSED(rules.unconstrain(jf::matrix{{1, 2, 0.5, 0.5, jf::infinity}}), "must be finite");
}
