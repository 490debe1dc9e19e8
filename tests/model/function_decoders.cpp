#include <jeffreys/core/point_set.hpp>
#include <jeffreys/density/fisher_metric.hpp>
#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/density/noise_floor.hpp>
#include <jeffreys/model/autodiff_decoder.hpp>
#include <jeffreys/model/function_decoders.hpp>
#include <jeffreys/model/output_noise.hpp>

#include <support/shapes.hpp>
#include <support/testing.hpp>

#include <boost/math/quadrature/gauss.hpp>

#include <cmath>
#include <numbers>
#include <tuple>

namespace {

using std::numbers::pi;

constexpr auto exponentials_jacobian = [](const jf::vector& x, jf::matrix& jacobian) {
    for (jf::Index i = 0; i < jacobian.rows(); ++i) {
        const Eigen::ArrayXd decay = 0.25 * static_cast<double>(i + 1) * x.array().exp();
        jacobian.row(i) = -decay * (-decay).exp() / static_cast<double>(x.size());
    }
};

/// The volume of a two-dimensional manifold over a box, by Gauss-Legendre quadrature.
template <jf::decoder Decoder>
double area_of(const Decoder& map, const jf::box& patch) {
    using rule = boost::math::quadrature::gauss<double, 20>;
    const jf::jeffreys_density density(map, patch);
    const auto strip = [&](double u) {
        return rule::integrate([&](double v) { return std::exp(density(jf::vector{{u, v}})); },
                               patch.lower()[1], patch.upper()[1]);
    };
    return rule::integrate(strip, patch.lower()[0], patch.upper()[0]);
}

/// Checks a decoder's derivatives, and its density's gradient, against differences of its outputs.
template <jf::pullback_decoder Decoder>
void check_against_differences(const Decoder& map, const jf::vector& point) {
    const jf::finite_difference_decoder black_box(
        map.input_size(), map.output_size(),
        [&](const jf::vector& x, jf::vector& y) { y = map.output(x); });
    const jf::vector direction = jf::random_stream(1).normals(point.size(), 1);
    CHECK(map.linearize(point).output.isApprox(map.output(point), 1e-14));
    CHECK(map.linearize(point).jacobian.isApprox(black_box.linearize(point).jacobian, 1e-9));
    CHECK(map.second_derivative(point, direction)
              .isApprox(black_box.second_derivative(point, direction), 1e-5));

    const jf::jeffreys_density density(map);
    jf::vector gradient(point.size());
    density.value_and_gradient(point, gradient);
    const double rise = density(point + 1e-5 * direction) - density(point - 1e-5 * direction);
    CHECK(gradient.dot(direction) == doctest::Approx(rise / 2e-5).epsilon(1e-6));
}

} // namespace

TEST_CASE("the three kinds of function decoder agree, each to its stated accuracy") {
    const jf::autodiff_decoder automatic(3, 8, testing::exponentials);
    const jf::jacobian_decoder by_hand(3, 8, testing::exponentials, exponentials_jacobian);
    const jf::finite_difference_decoder black_box(3, 8, testing::exponentials);
    static_assert(jf::curved_decoder<decltype(automatic)> &&
                  jf::inexact_decoder<decltype(automatic)>);
    static_assert(jf::curved_decoder<decltype(by_hand)> && jf::inexact_decoder<decltype(by_hand)>);
    static_assert(jf::curved_decoder<decltype(black_box)> &&
                  jf::inexact_decoder<decltype(black_box)>);

    const jf::vector point{{-1.0, 0.2, 1.1}};
    const jf::matrix exact = by_hand.linearize(point).jacobian;
    CHECK(automatic.linearize(point).jacobian.isApprox(exact, 10 * automatic.jacobian_accuracy()));
    CHECK(black_box.linearize(point).jacobian.isApprox(exact, 10 * black_box.jacobian_accuracy()));
    CHECK(by_hand.second_derivative(point, point)
              .isApprox(automatic.second_derivative(point, point), 1e-9));
    check_against_differences(automatic, point);
}

TEST_CASE("fitted steps suit parameters in any units, and noise that was not declared") {
    const jf::vector point{{-1.0, 0.2, 1.1}};
    const jf::matrix exact =
        jf::autodiff_decoder(3, 8, testing::exponentials).linearize(point).jacobian;
    const auto errors = [&](const jf::vector& units, bool rounded) {
        jf::finite_difference_decoder map(3, 8, [&](const jf::vector& x, jf::vector& y) {
            testing::exponentials(jf::vector(x.cwiseQuotient(units)), y);
            y = rounded ? jf::vector(y.cast<float>().cast<double>()) : y;
        });
        const jf::vector at = point.cwiseProduct(units);
        const auto error = [&] {
            return (map.linearize(at).jacobian * units.asDiagonal() - exact).norm() / exact.norm();
        };
        const double usual = error();
        map.set_steps(map.fit_steps(at));
        return std::tuple(usual, error(), map.jacobian_accuracy());
    };
    for (const double unit : {1e-30, 1e-9, 1e-5, 1e12}) {
        const auto [usual, fitted, stated] = errors(jf::vector{{1, unit, 1}}, false);
        CHECK_FALSE(usual < 1e-3);
        CHECK(fitted < 1e-8);
    }
    const auto [usual, fitted, stated] = errors(jf::vector::Ones(3), true);
    CHECK(fitted < usual / 30);
    CHECK(fitted < 10 * stated);
    const auto [plain, unchanged, expected] = errors(jf::vector::Ones(3), false);
    CHECK(plain == unchanged);
}

TEST_CASE("a sphere and a torus have their areas") {
    const jf::box globe(jf::vector{{0, -pi / 2}}, jf::vector{{2 * pi, pi / 2}});
    CHECK(area_of(jf::autodiff_decoder(2, 3, testing::sphere), globe) ==
          doctest::Approx(4 * pi).epsilon(1e-12));
    const jf::finite_difference_decoder torus(2, 3, [](const jf::vector& x, jf::vector& y) {
        const double reach = 3 + 0.5 * std::cos(x[1]);
        y << reach * std::cos(x[0]), reach * std::sin(x[0]), 0.5 * std::sin(x[1]);
    });
    CHECK(area_of(torus, jf::box(2, 0, 2 * pi)) ==
          doctest::Approx(4 * pi * pi * 3 * 0.5).epsilon(1e-9));
}

TEST_CASE("one Bernoulli output has the Beta(1/2, 1/2) density") {
    const jf::bernoulli_decoder coin(testing::linear_map{jf::matrix::Ones(1, 1)});
    const jf::jeffreys_density density(coin, jf::box(1, 0, 1));
    for (const double p : {1e-9, 0.1, 0.5, 0.99}) {
        CHECK(density(jf::vector::Constant(1, p)) == doctest::Approx(-0.5 * std::log(p * (1 - p))));
    }
    CHECK(coin.output(jf::vector::Ones(1))[0] == doctest::Approx(pi)); // its length, B(1/2, 1/2)
    CHECK(coin.linearize(jf::vector::Ones(1)).jacobian.allFinite());
    CHECK(coin.linearize(jf::vector::Constant(1, 1.5)).jacobian.hasNaN());
}

TEST_CASE("noise models carry every derivative through") {
    const jf::autodiff_decoder decay(3, 8, testing::exponentials);
    const jf::vector point{{-1.0, 0.2, 1.1}};
    const jf::vector noise = jf::vector::LinSpaced(8, 0.1, 0.8);
    const jf::weighted_decoder weighted(decay, noise);
    const jf::matrix scaled = noise.cwiseInverse().asDiagonal() * decay.linearize(point).jacobian;
    CHECK(jf::fisher_metric(weighted, point).isApprox(scaled.transpose().lazyProduct(scaled)));
    check_against_differences(weighted, point);
    check_against_differences(jf::bernoulli_decoder(decay), point);
    CHECK_REFUSED(jf::weighted_decoder(decay, noise.head(3)), "3 noise levels for 8 outputs");
    CHECK_REFUSED(jf::weighted_decoder(decay, 0 * noise), "must be positive");
}

TEST_CASE("solver noise inflates a sloppy log volume, and the noise floor says so") {
    const auto noisy = [](const jf::vector& x, jf::vector& y) {
        testing::exponentials(x, y);
        y.array() *= 1 + 1e-8 * (1e12 * y.array()).sin();
    };
    const jf::autodiff_decoder clean(12, 24, testing::exponentials);
    const jf::finite_difference_decoder solver(12, 24, noisy, {.accuracy = 1e-8});
    const jf::vector rates = jf::vector::LinSpaced(12, -2, 2);
    const jf::point_set samples((0.03 * jf::random_stream(2).normals(50, 12)).rowwise() +
                                rates.transpose());
    CHECK(jf::svd_log_volume(solver, rates) > jf::svd_log_volume(clean, rates) + 3);
    CHECK(jf::noise_floor_share(solver, samples) == 1);
    CHECK(jf::noise_floor_share(clean, samples) == 0);
}

TEST_CASE("a function that gives up fails by NaN, and one that breaks its promise is refused") {
    const auto half_line = [](const auto& x, auto& y) {
        if (x[0] >= 0) {
            y[0] = x[0] * x[0] + x[0];
        }
    };
    const jf::vector outside = -jf::vector::Ones(1);
    const jf::finite_difference_decoder black_box(1, 1, half_line);
    CHECK(jf::autodiff_decoder(1, 1, half_line).linearize(outside).jacobian.hasNaN());
    CHECK(black_box.linearize(outside).jacobian.hasNaN());
    CHECK(black_box.linearize(jf::vector::Zero(1)).jacobian(0, 0) ==
          doctest::Approx(1).epsilon(1e-9));

    CHECK_REFUSED(black_box.output(jf::vector::Zero(2)), "the decoder takes 1");
    CHECK_REFUSED(jf::finite_difference_decoder(1, 1, half_line, {.accuracy = 0}),
                  "between 0 and 1");
    const jf::finite_difference_decoder resized(1, 2,
                                                [](const jf::vector& x, jf::vector& y) { y = x; });
    CHECK_REFUSED(resized.output(outside), "gave 1 outputs, but its decoder declares 2");
}

TEST_CASE("automatic derivatives stay finite wherever the function is") {
    const jf::autodiff_decoder awkward(2, 4, [](const auto& x, auto& y) {
        y[0] = pow(0 / x[0], x[1]);
        y[1] = tanh(200 * x[0]);
        y[2] = 1 / (1 + exp(400 * x[1]));
        y[3] = x[0] * x[1];
    });
    const jf::vector point{{4, 2.5}};
    CHECK(awkward.linearize(point).jacobian == jf::matrix{{0, 0}, {0, 0}, {0, 0}, {2.5, 4}});
    CHECK(awkward.second_derivative(point, jf::vector::Ones(2)) == jf::vector{{0, 0, 0, 2}});
}
