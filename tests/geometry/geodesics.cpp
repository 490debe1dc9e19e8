#include <jeffreys/core/any_region.hpp>
#include <jeffreys/geometry/geodesic_between.hpp>
#include <jeffreys/geometry/geodesic_fan.hpp>
#include <jeffreys/model/autodiff_decoder.hpp>

#include <support/shapes.hpp>
#include <support/testing.hpp>

#include <cmath>
#include <numbers>
#include <stdexcept>
#include <vector>

TEST_CASE("geodesics on a sphere are great circles") {
    const jf::autodiff_decoder sphere(2, 3, testing::sphere);
    const jf::vector centre{{0.3, 0.4}};
    const auto fan = jf::fan_in_plane(sphere, jf::unbounded(2), centre, jf::vector{{1.0, 0.2}},
                                      jf::vector{{1.0, 1.0}}, 12, {.length = 6});
    const jf::linearization at = sphere.linearize(centre);
    const jf::vector first = at.jacobian * fan.rays[0].velocities.row(0).transpose();
    double angle = 0;
    for (const jf::geodesic& ray : fan.rays) {
        const jf::vector tangent = at.jacobian * ray.velocities.row(0).transpose();
        CHECK(tangent.dot(first) == doctest::Approx(std::cos(angle)));
        angle += std::numbers::pi / 6;
        CHECK(ray.end == jf::geodesic_end::full_length);
        const auto miss = [&](double length) {
            const jf::vector exact = std::cos(length) * at.output + std::sin(length) * tangent;
            return (sphere.output(ray.point_at(length)) - exact).norm();
        };
        CHECK(ray.lengths.unaryExpr(miss).maxCoeff() < 1e-6);
        CHECK(miss(2.5) < 1e-5); // between steps
    }
    CHECK(fan.widths().isApproxToConstant(12));

    for (const jf::vector& to : {jf::vector{{0.5, 0.3}}, jf::vector{{2.9, 0.7}}, centre}) {
        const auto path = jf::geodesic_between(sphere, centre, to).value_or(jf::geodesic{});
        REQUIRE(path.points.rows() > 0);
        CHECK(std::abs(path.length() - 2 * std::asin((sphere.output(to) - at.output).norm() / 2)) <
              1e-6);
        CHECK((path.point_at(path.length()) - to).norm() < 1e-6);
    }
}

TEST_CASE("geodesics end at the region's edge, and give a flat shape its widths") {
    const testing::linear_map flat{jf::vector{{3, 1, 0.01}}.asDiagonal()};
    for (const jf::any_region& area :
         {jf::any_region(jf::box(3, -1, 1)), jf::any_region(jf::ball(3, 1))}) {
        const auto fan = jf::fan_along_eigenparameters(flat, area, jf::vector::Zero(3));
        CHECK(fan.widths().isApprox(jf::vector{{6, 2, 0.02}}, 1e-8));
        CHECK(fan.rays[4].describe_end() == "edge of the region");
    }
    const jf::any_region cube = jf::box(3, -1, 1);
    const jf::vector ones = jf::vector::Ones(3);
    CHECK(jf::trace_geodesic(flat, cube, ones, ones).length() == 0);
    CHECK_REFUSED(jf::trace_geodesic(flat, cube, 2 * ones, ones), "inside the region");
    CHECK_REFUSED(jf::fan_in_plane(flat, cube, 0 * ones, ones, 2 * ones), "span a plane");
    CHECK_REFUSED(
        jf::trace_geodesic(testing::linear_map{jf::matrix::Ones(3, 3)}, cube, 0 * ones, ones),
        "degenerate");
}

TEST_CASE("the sloppiest direction of a sum of exponentials leads to a reduced model" *
          doctest::test_suite("slow")) {
    const jf::autodiff_decoder decay(3, 8, testing::exponentials);
    const auto fan =
        jf::fan_along_eigenparameters(decay, jf::unbounded(3), jf::vector{{-1.5, 0.0, 2.5}});
    const std::vector<std::string> names{"slow", "middle", "fast"};
    const bool forward = fan.rays[2].velocities(0, 2) > 0;
    CHECK(fan.rays[forward ? 2 : 5].describe_end(names) == "degenerate metric, as fast rises");
    CHECK(fan.rays[forward ? 5 : 2].end == jf::geodesic_end::degenerate_metric);

    // One rate at one time: the output falls from exp(-1/4) to 0, or rises to 1.
    const auto ends = jf::fan_along_eigenparameters(
        jf::autodiff_decoder(1, 1, testing::exponentials), jf::unbounded(1), jf::vector::Zero(1));
    CHECK(std::abs(ends.widths()[0] - 1) < 1e-4);
}

TEST_CASE("a geodesic stops where its model fails") {
    const jf::finite_difference_decoder cliff(1, 1, [](const jf::vector& x, jf::vector& y) {
        y = x[0] < 2 ? x : throw std::runtime_error("no solution");
    });
    const auto path =
        jf::trace_geodesic(cliff, jf::unbounded(1), jf::vector::Zero(1), jf::vector::Ones(1));
    CHECK(path.end == jf::geodesic_end::model_failure);
    CHECK(std::abs(path.length() - 2) < 1e-3);
}
