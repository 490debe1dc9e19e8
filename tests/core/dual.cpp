#include <jeffreys/core/dual.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/sampling/autodiff_density.hpp>

#include "support/testing.hpp"

#include <Eigen/Cholesky>
#include <boost/math/special_functions/erf.hpp>
#include <boost/numeric/odeint/stepper/controlled_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>

#include <array>
#include <cmath>
#include <numbers>
#include <utility>

namespace {

using dual3 = jf::dual<3>;
using dual_of_duals = jf::dual<1, jf::dual<1>>;

/// Compares a function's value with the standard library's, and its slope with differences.
void check_function(const char* name, double at, double (*plain)(double),
                    dual3 (*function)(dual3)) {
    CAPTURE(name);
    const dual3 found = function(dual3::variable(at, 1));
    CHECK(found.value == doctest::Approx(plain(at)).epsilon(1e-14));
    CHECK(found.tangents[1] ==
          doctest::Approx((plain(at + 1e-6) - plain(at - 1e-6)) / 2e-6).epsilon(1e-8));
    CHECK((found.tangents[0] == 0 && found.tangents[2] == 0));
}

} // namespace

#define CHECK_DUAL(expression, at)                                                                 \
    check_function(                                                                                \
        #expression, at,                                                                           \
        [](double x) {                                                                             \
            using namespace std;                                                                   \
            return expression;                                                                     \
        },                                                                                         \
        [](dual3 x) { return expression; })

TEST_CASE("a dual's functions have the values of the standard ones, and their slopes") {
    for (const double at : {-0.7, 0.4}) {
        CHECK_DUAL((2 - x) * (x + 3) / (x * x + 0.5) - 3 / x + x / 7 - (+x) * -x, at);
        CHECK_DUAL(exp(x) + 2 * expm1(x) + log1p(x), at);
        CHECK_DUAL(sin(x) + 2 * cos(x) + tan(x), at);
        CHECK_DUAL(asin(x) + 3 * acos(x) + atan(x), at);
        CHECK_DUAL(sinh(x) + 2 * cosh(x) + tanh(x), at);
        CHECK_DUAL(asinh(x) + 2 * acosh(x + 2) + atanh(x), at);
        CHECK_DUAL(log(x + 1) + 2 * log2(x + 1) + log10(x + 1), at);
        CHECK_DUAL(sqrt(x + 1) + cbrt(x), at);
        CHECK_DUAL(erf(x) + 3 * erfc(x), at);
        CHECK_DUAL(lgamma(x) + lgamma(x + 30), at);
        CHECK_DUAL(pow(x, 2) + pow(x, -3) + pow(x + 1, 0.3) + pow(2.5, x) + pow(x + 1, x), at);
        CHECK_DUAL(hypot(x, 2 * x + 1) + atan2(x, x * x - 1), at);
        CHECK_DUAL(abs(x) + fmin(x, 2 * x) + 3 * fmax(x, 0.1) + floor(x) + ceil(x), at);
        CHECK_DUAL(tgamma(x) + fmod(7 * x, x + 2) + ldexp(x, 3) + round(x) + 2 * trunc(4 * x), at);
    }
}

TEST_CASE("a dual is right at the edges of its functions") {
    const dual3 zero = dual3::variable(0, 0);
    const auto is = [](const dual3& found, double value, double slope) {
        return found.value == value && found.tangents == std::array{slope, 0.0, 0.0};
    };
    CHECK(is(pow(zero, 0), 1, 0));
    CHECK(is(pow(zero, 1), 0, 1));
    CHECK(is(pow(zero, 2.5), 0, 0));
    CHECK(is(pow(zero, 0.5), 0, jf::infinity));
    CHECK(is(pow(zero, zero + 2), 0, 0));
    CHECK(is(pow(0.0, zero + 2), 0, 0));
    CHECK(is(pow(zero - 2, dual3(3)), -8, 12)); // though log(-2) is NaN
    CHECK(is(sqrt(dual3(0)), 0, 0));
    CHECK(is(log(zero), -jf::infinity, jf::infinity));
    CHECK(is(exp(zero + 1000), jf::infinity, jf::infinity));
    CHECK(is(tanh(zero - 1000), -1, 0));
    CHECK(tanh(zero + 30).tangents[0] / std::exp(-60) == doctest::Approx(4));
    CHECK(log1p(zero + 1e-300).value == 1e-300);
    CHECK(lgamma(zero).value == jf::infinity);
    CHECK(lgamma(zero + jf::infinity).value == jf::infinity);
    CHECK(isnan(lgamma(zero + std::nan(""))));
    CHECK(is(fmax(dual3(std::nan("")), zero), 0, 1));
    CHECK((zero < 1 && 0 == zero && zero >= dual3(0) && !(zero < std::nan(""))));
}

TEST_CASE("a dual of duals gives second derivatives") {
    const auto curvature = [](const dual_of_duals& f) { return f.tangents[0].tangents[0]; };
    const dual_of_duals x = dual_of_duals::variable(jf::dual<1>::variable(1, 0), 0);
    CHECK(curvature(x * x * x / (1 + x)) == doctest::Approx(1.75));
    CHECK(curvature(pow(x, x)) == doctest::Approx(2));
    CHECK(curvature(pow(x - 1, 2)) == 2);
    CHECK(curvature(exp(2 * x)) == doctest::Approx(4 * std::exp(2)));
    CHECK(curvature(digamma(x)) == doctest::Approx(-2 * 1.2020569031596)); // -2 zeta(3)
    CHECK(curvature(sinc(x - 1)) == doctest::Approx(-1.0 / 3));
    CHECK(curvature(lambert_w0(x - 1)) == doctest::Approx(-2));
    CHECK(curvature(lgamma(x)) == doctest::Approx(std::numbers::pi * std::numbers::pi / 6));
}

TEST_CASE("a dual serves Boost's templates, as Boost's own forward-mode numbers do") {
    namespace odeint = boost::numeric::odeint;
    using number = jf::dual<1>;
    using state = std::array<number, 1>;
    const number x = number::variable(0.7, 0);
    CHECK(boost::math::erf(x).tangents[0] == doctest::Approx(erf(x).tangents[0]));

    odeint::controlled_runge_kutta<odeint::runge_kutta_dopri5<state, number>> stepper;
    const auto decay = [&](const state& y, state& change, number) { change[0] = -x * y[0]; };
    state y{1};
    number time = 0;
    number step = 0.1;
    CHECK(stepper.try_step(decay, y, time, step) == odeint::success);
    CHECK(y[0].tangents[0] == doctest::Approx(-0.1 * std::exp(-0.07)));
    CHECK(static_cast<double>(time) == 0.1);
}

TEST_CASE("autodiff_density differentiates Eigen's algebra, in as many calls as it needs") {
    const jf::matrix a = jf::random_stream(1).normals(11, 11);
    const jf::vector x = jf::random_stream(2).normals(11, 1);
    int calls = 0;
    // -|A x|^2 / 2 + sum of log(1 + e^x) + |x| + log det(I + x x') / 2
    const auto log_prob = [&]<class Number>(const Eigen::VectorX<Number>& p) {
        ++calls;
        const Eigen::MatrixX<Number> spread =
            p * p.transpose() + Eigen::MatrixXd::Identity(p.size(), p.size());
        return -(a * p).squaredNorm() / 2 + p.array().exp().log1p().sum() + p.norm() +
               spread.llt().matrixLLT().diagonal().array().log().sum();
    };
    const jf::vector expected = (1 / (1 + (-x).array().exp())).matrix() -
                                a.transpose().lazyProduct(a.lazyProduct(x)) + x.normalized() +
                                x / (1 + x.squaredNorm());
    auto density = jf::autodiff_density<5>(log_prob);
    jf::vector gradient;
    const double value = density.value_and_gradient(x, gradient);
    CHECK(calls == 3);
    CHECK((gradient - expected).norm() < 1e-13 * expected.norm());
    CHECK(density(x) == doctest::Approx(value).epsilon(1e-14));
}

TEST_CASE("autodiff_density passes on a blob, and a rejection") {
    auto density = jf::autodiff_density([]<class Number>(const Eigen::VectorX<Number>& p) {
        return std::pair(p[0] > 0 ? p[0] * p[1] : Number(-jf::infinity), std::array{p.sum()});
    });
    jf::vector gradient;
    const jf::with_blob<1> found = density.value_and_gradient(jf::vector{{2, 3}}, gradient);
    CHECK(found.log_density == 6);
    CHECK(found.blob[0] == 5);
    CHECK(gradient == jf::vector{{3, 2}});
    CHECK(density(jf::vector{{-2, 3}}).log_density == -jf::infinity);
}
