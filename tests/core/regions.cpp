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

TEST_CASE("an ellipsoid that is cut to a box has the volume, the draws and the walls of that part" *
          doctest::test_suite("slow")) {
    // An orthant of a ball: far too small a part for rejection. There E x = E |x| of the whole.
    const jf::ellipsoid whole = jf::ball(20, 1);
    const jf::ellipsoid part = whole.cut_to(jf::box(20, 0, jf::infinity));
    const jf::estimate log_share{part.log_volume() - whole.log_volume(), part.log_volume_error()};
    CHECK(testing::sigmas(log_share, -20 * std::log(2)) < testing::allowed_sigmas);
    CHECK(testing::sigmas(log_share, -19 * std::log(2)) > testing::allowed_sigmas);
    CHECK(part.description() == "the ball of radius 1, cut to the box [0, inf]^20");

    // Correlated coordinates, against rejection.
    const jf::ellipsoid tilted(jf::vector{{0.3, 0.5, 0.2}},
                               jf::matrix{{1, 0.8, -0.3}, {0.8, 1, 0}, {-0.3, 0, 0.5}});
    const jf::box sides(3, 0, 1);
    const jf::ellipsoid cut = tilted.cut_to(sides);
    jf::random_stream random(1);
    constexpr jf::Index count = 3000;
    jf::matrix gaps(count, 3);
    double tries = 0;
    for (jf::Index i = 0; i < count; ++i) {
        jf::vector kept;
        do {
            kept = tilted.draw(random);
            ++tries;
        } while (sides(kept) < 0);
        const jf::vector drawn = cut.draw(random);
        REQUIRE(cut(drawn) == 0);
        gaps.row(i) = drawn - kept;
    }
    for (jf::Index j = 0; j < 3; ++j) {
        CHECK(std::abs(gaps.col(j).sum()) < testing::allowed_sigmas * gaps.col(j).norm());
    }
    const jf::estimate ratio{cut.log_volume() - tilted.log_volume(),
                             std::hypot(cut.log_volume_error(), 1 / std::sqrt(count))};
    CHECK(testing::sigmas(ratio, std::log(count / tries)) < testing::allowed_sigmas);

    jf::vector normal(3);
    CHECK(cut.next_wall(cut.centre(), jf::vector{{0, 0, -1}}, normal) == doctest::Approx(0.2));
    CHECK(normal.cwiseAbs() == jf::vector{{0, 0, 1}});
    CHECK(cut(jf::vector{{0.3, 0.5, -0.01}}) == -jf::infinity);
    CHECK(!tilted.cut_to(jf::box(3, -2, 2)).bounds());
    CHECK_REFUSED(tilted.cut_to(jf::box(3, 5, 6)), "next to nothing");
}
