#include <jeffreys/core/any_region.hpp>

#include "support/testing.hpp"

#include <numbers>
#include <vector>

namespace {

std::vector<jf::any_region> hard_regions() {
    const jf::matrix shape{{4, 1, 0}, {1, 2, -1}, {0, -1, 3}};
    return {jf::box(jf::vector{{-1, 0, 2}}, jf::vector{{1, 3, 2.5}}), jf::ball(3, 2),
            jf::ellipsoid(jf::vector{{1, -1, 0.5}}, shape)};
}

} // namespace

TEST_CASE("a ray leaves a region at its next wall, which is perpendicular to the normal") {
    jf::random_stream random(1);
    for (const auto& area : hard_regions()) {
        for (int trial = 0; trial < 100; ++trial) {
            const jf::vector point = area.draw(random);
            const jf::vector velocity = random.normals(3, 1);
            jf::vector normal(3);
            const double time = area.next_wall(point, velocity, normal);
            CHECK(area(point + (time - 1e-9) * velocity) == 0);
            CHECK(area(point + (time + 1e-9) * velocity) == -jf::infinity);
            normal.normalize();
            const jf::vector along = 1e-6 * (velocity - velocity.dot(normal) * normal);
            CHECK(area(point + (time - 1e-8) * velocity + along) == 0);
            CHECK(area(point + (time + 1e-8) * velocity + along) == -jf::infinity);
        }
    }
}

TEST_CASE("a region's volume is the share of a cube that it fills") {
    jf::random_stream random(2);
    const jf::box cube(3, -4, 4);
    constexpr int draws = 100'000;
    for (const auto& area : hard_regions()) {
        double share = 0;
        for (int i = 0; i < draws; ++i) {
            share += std::exp(area(cube.draw(random))) / draws;
        }
        const jf::estimate found{share, std::sqrt(share * (1 - share) / draws)};
        const double truth = std::exp(area.log_volume() - cube.log_volume());
        CHECK(testing::sigmas(found, truth) < testing::allowed_sigmas);
        CHECK(testing::sigmas(found, truth * 4 / 3) > testing::allowed_sigmas);
    }
    CHECK(jf::unbounded(3).log_volume() == jf::infinity);
    CHECK(jf::gaussian_weight(2, 3).log_volume() ==
          doctest::Approx(std::log(18 * std::numbers::pi)));
}

TEST_CASE("an ellipsoid holds the share of points asked for") {
    const jf::matrix points = jf::random_stream(3).normals(1000, 4).array().exp();
    const auto area = jf::ellipsoid_holding(points, 0.99);
    int inside = 0;
    for (const auto& point : points.rowwise()) {
        inside += area(point) == 0 ? 1 : 0;
    }
    CHECK(inside == 990);
    CHECK_REFUSED(jf::ellipsoid_holding(points.topRows(4), 0.99), "do not span");
}

TEST_CASE("regions state themselves and refuse bad bounds") {
    CHECK(jf::box(10, 0, 1).description() == "the box [0, 1]^10");
    CHECK(jf::unbounded(2).description() == "unbounded");
    CHECK(jf::ball(2, 3).description() == "the ball of radius 3");
    CHECK_REFUSED(jf::box(2, 1, 0), "lower bound first");
    CHECK_REFUSED(jf::box(2, 0, std::nan("")), "coordinate 0");
    CHECK_REFUSED(jf::ball(2, -1), "positive");
    CHECK_REFUSED(jf::gaussian_weight(2, 0), "positive");
    CHECK_REFUSED(jf::ellipsoid(jf::vector::Zero(2), jf::matrix::Ones(2, 2)), "positive definite");
}
