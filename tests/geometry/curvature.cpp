#include <jeffreys/geometry/curvature.hpp>
#include <jeffreys/model/network.hpp>

#include <support/known_manifolds.hpp>
#include <support/testing.hpp>

#include <cmath>

TEST_CASE("a sphere has the same curvature in every plane, in any units") {
    for (const double unit : {1.0, 1e-9}) {
        const auto sphere =
            testing::by_complex_steps(jf::vector::Constant(4, unit), 5, [](const auto& x) {
                testing::complex_list y = testing::globe(x);
                for (auto& value : y) {
                    value *= 2;
                }
                return y;
            });
        const jf::vector point = unit * jf::vector{{0.3, -0.8, 1.1, 2}};
        const jf::curvature bend(sphere, point);
        const jf::vector u{{1, 2, 0, -1}};
        const jf::vector v{{0.5, 0, 3, 1}};
        CHECK(bend.sectional(u, v) == doctest::Approx(0.25).epsilon(1e-7));
        CHECK(bend.scalar() == doctest::Approx(4 * 3 * 0.25).epsilon(1e-7));
        CHECK(bend.normal(u) == doctest::Approx(0.5).epsilon(1e-7));
        const jf::linearization at = sphere.linearize(point);
        CHECK(bend.mean().isApprox(-at.output / 4, 1e-7));
        const double overlap = at.jacobian.lazyProduct(u).dot(at.jacobian.lazyProduct(v));
        CHECK(bend.second_fundamental_form(u, v).isApprox(-overlap * at.output / 4, 1e-6));
        CHECK_REFUSED(bend.sectional(u, 2 * u), "span a plane");
    }
}

TEST_CASE("a cylinder bends and is flat") {
    const auto cylinder = testing::by_complex_steps(2, 3, [](const testing::complex_list& x) {
        return testing::complex_list{3.0 * cos(x[0]), 3.0 * sin(x[0]), exp(x[1])};
    });
    const jf::curvature bend(cylinder, jf::vector{{0.7, 0.4}});
    CHECK(bend.normal(jf::vector{{1, 0}}) == doctest::Approx(1.0 / 3).epsilon(1e-7));
    CHECK(bend.normal(jf::vector{{0, 1}}) < 1e-8);
    CHECK(std::abs(bend.sectional(jf::vector{{1, 1}}, jf::vector{{0, 1}})) < 1e-8);
    CHECK(std::abs(bend.scalar()) < 1e-8);
}

TEST_CASE("normal distributions are a hyperbolic plane") {
    const auto normals = testing::by_complex_steps(2, testing::normal_bins, testing::normal_family);
    for (const jf::vector& point : {jf::vector{{0, 1}}, jf::vector{{-1.5, 1.7}}}) {
        const jf::curvature bend(normals, point);
        CHECK(bend.sectional(jf::vector{{1, 0}}, jf::vector{{1, 2}}) ==
              doctest::Approx(-0.5).epsilon(1e-6));
        CHECK(bend.scalar() == doctest::Approx(-1).epsilon(1e-6));
    }
}

TEST_CASE("a network has a curvature unless it has kinks or a degenerate metric") {
    const auto with = [](jf::activation::kind unit) {
        return jf::network<double>(
            {{jf::matrix{{1, 0}, {0, 1}, {1, 1}}, jf::vector::Zero(3), {unit}}});
    };
    // z = (a + b) / (1 + a b), with a = tanh x and b = tanh y, whose Gaussian curvature is known.
    const double a = std::tanh(0.3);
    const double b = std::tanh(0.9);
    const double q = 1 + a * b;
    const double hessian =
        (4 * a * b * (1 - a * a) * (1 - b * b) - 4 * (a + b) * (a + b)) / std::pow(q, 6);
    const double slope = (std::pow(1 - a * a, 2) + std::pow(1 - b * b, 2)) / std::pow(q, 4);
    const jf::vector point{{0.3, 0.9}};
    CHECK(jf::curvature(with(jf::activation::kind::tanh), point).scalar() ==
          doctest::Approx(2 * hessian / std::pow(1 + slope, 2)).epsilon(1e-12));
    CHECK_REFUSED(jf::curvature(with(jf::activation::kind::relu), point), "kinks");
    CHECK_REFUSED(jf::curvature(testing::by_complex_steps(3, 3, testing::categorical),
                                jf::vector{{0.1, 0.5, 1}}),
                  "degenerate");
}
