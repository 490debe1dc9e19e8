#include <jeffreys/geometry/boundary_distance.hpp>
#include <jeffreys/model/network.hpp>

#include <support/known_manifolds.hpp>
#include <support/testing.hpp>

#include <algorithm>
#include <cmath>
#include <functional>

namespace {

/// Of draws from the region, of which the first is taken halfway to the origin.
void check_boundary(const jf::any_decoder& map, const jf::any_region& area, jf::Index count,
                    const std::function<double(const jf::vector&)>& truth) {
    jf::random_stream random(3);
    jf::matrix points(count, area.dimension());
    for (auto row : points.rowwise()) {
        row = area.draw(random);
    }
    points.row(0) /= 2;
    for (jf::Index i = 0; const auto& path : jf::paths_to_boundary(map, area, points)) {
        const double distance = truth(points.row(i++));
        CAPTURE(distance);
        CAPTURE(path.length());
        CHECK(path.settled());
        CHECK(std::abs(path.length() - distance) < 1e-3 * distance);
    }
}

} // namespace

TEST_CASE("the distance to the boundary tells points apart in 30 dimensions" *
          doctest::test_suite("slow")) {
    // Each output is a bent function of one coordinate, so the box stays a box.
    const auto bent = testing::by_complex_steps(30, 30, [](testing::complex_list x) {
        for (double scale = 1; auto& value : x) {
            value = (scale *= 1.05) * sinh(2.0 * value);
        }
        return x;
    });
    check_boundary(bent, jf::box(30, -1, 1), 8, [&](const jf::vector& x) {
        return (bent.output(jf::vector::Ones(30)) - bent.output(x).cwiseAbs()).minCoeff();
    });

    // A map of the unit ball onto itself that moves its centre (Moebius).
    const auto skewed = testing::by_complex_steps(30, 30, [](testing::complex_list x) {
        constexpr double shift = 0.4;
        std::complex<double> square = 0;
        for (const auto value : x) {
            square += value * value;
        }
        const auto below = 1.0 + 2 * shift * x[0] + shift * shift * square;
        const auto first = shift * (1.0 + 2 * shift * x[0] + square) / below;
        for (auto& value : x) {
            value *= (1 - shift * shift) / below;
        }
        x[0] += first;
        return x;
    });
    check_boundary(skewed, jf::ball(30, 1), 8,
                   [&](const jf::vector& x) { return 1 - skewed.output(x).norm(); });
}

TEST_CASE("the distance to the boundary runs along the manifold") {
    const auto sphere = testing::by_complex_steps(jf::vector{{1e-9, 1e6}}, 3, testing::globe);
    const jf::box patch(jf::vector{{-1.2e-9, -0.7e6}}, jf::vector{{1.2e-9, 0.7e6}});
    check_boundary(sphere, patch, 6, [](const jf::vector& x) {
        const double latitude = std::abs(x[0]) * 1e9;
        return std::min(1.2 - latitude,
                        std::asin(std::cos(latitude) * std::sin(0.7 - std::abs(x[1]) / 1e6)));
    });

    const auto ribbon = testing::by_complex_steps(jf::vector{{1, 100}}, 2, std::identity{});
    const auto paths =
        jf::paths_to_boundary(ribbon, jf::ball(2, 1), jf::matrix{{0, 0}, {1, 0}, {3, 3}});
    CHECK(paths[0].length() == doctest::Approx(0.01).scale(0).epsilon(1e-3));
    CHECK((paths[1].length() == 0 && paths[2].length() == 0));
    CHECK_REFUSED(jf::paths_to_boundary(ribbon, jf::unbounded(2), jf::matrix::Zero(1, 2)),
                  "no wall");
}
