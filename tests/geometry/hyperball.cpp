#include <jeffreys/geometry/hyperball.hpp>

#include <support/testing.hpp>

#include <boost/math/quadrature/gauss.hpp>

#include <cmath>
#include <numbers>

TEST_CASE("hyperballs have their known volumes, shells and caps") {
    CHECK(std::exp(jf::log_ball_volume(3, 2)) == doctest::Approx(32 * std::numbers::pi / 3));
    CHECK(jf::log_ball_volume(1000) - jf::log_ball_volume(998) ==
          doctest::Approx(std::log(2 * std::numbers::pi / 1000)));
    CHECK(std::abs(std::exp(jf::log_shell_share(30, 0.1)) - 0.958) < 5e-4);
    CHECK(std::log(-jf::log_shell_share(1000, 0.1)) == doctest::Approx(1000 * std::log(0.9)));
    CHECK(std::abs(std::exp(jf::log_cap_share(10, 0.1)) - 0.0014e-2) < 5e-7); // not 6.8%
    for (const double height : {0.0, 0.3, 1.0, 1.7, 2.0}) {
        CHECK(std::exp(jf::log_cap_share(3, height)) ==
              doctest::Approx(height * height * (3 - height) / 4));
    }
    CHECK_REFUSED(jf::log_cap_share(3, 2.5), "give 0 to 2");
    CHECK_REFUSED(jf::log_shell_share(0, 0.5), "give 1 or more");
}

TEST_CASE("a cap too small for a double is the sum of its cross-sections") {
    const double height = 0.01;
    const auto log_section = [](double h) {
        return jf::log_ball_volume(999, std::sqrt(h * (2 - h)));
    };
    const double sum = boost::math::quadrature::gauss<double, 30>::integrate(
        [&](double h) { return std::exp(log_section(h) - log_section(height)); }, 0.93 * height,
        height);
    CHECK(jf::log_cap_share(1000, height) ==
          doctest::Approx(std::log(sum) + log_section(height) - jf::log_ball_volume(1000))
              .epsilon(1e-12));
}
