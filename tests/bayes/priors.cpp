#include "support/testing.hpp"

#include <jeffreys/bayes/limit_kernel.hpp>
#include <jeffreys/bayes/network_prior.hpp>
#include <jeffreys/core/random.hpp>

#include <cmath>
#include <concepts>
#include <numbers>

namespace {

jf::estimate independent_mean(const jf::vector& values) {
    const auto count = static_cast<double>(values.size());
    const double mean = values.mean();
    return {mean, std::sqrt((values.array() - mean).square().sum() / (count * (count - 1)))};
}

/// E f(z) for a Gaussian z.
template <std::invocable<double> Function>
double gaussian_mean(double sd, const Function& f) {
    constexpr double step = 1e-3;
    double sum = 0;
    for (int i = -8000; i <= 8000; ++i) {
        sum += f(sd * i * step) * std::exp(-0.5 * (i * step) * (i * step));
    }
    return sum * step / std::sqrt(2 * std::numbers::pi);
}

jf::network_prior one_layer_prior(jf::Index width, double freedom) {
    return {3, {{width, jf::parse_activation("tanh"), {1.5}, {0.7}}, {1, {}, {1, freedom}, {0}}}};
}

} // namespace

TEST_CASE("the width factor has a case for each kind of tail") {
    CHECK(jf::width_factor(100) == doctest::Approx(0.1));
    CHECK(jf::width_factor(100, 4) == doctest::Approx(1 / std::sqrt(200)));
    CHECK(jf::width_factor(100, 2) == doctest::Approx(1 / std::sqrt(100 * std::log(100))));
    CHECK(jf::width_factor(100, 0.5) == doctest::Approx(1e-4));
    CHECK(jf::width_factor(1, 2) == 1);
}

TEST_CASE("priors that cannot be drawn, or have no Gaussian limit, are refused") {
    jf::random_stream random(1);
    CHECK_REFUSED(jf::draw_network({3, {}}, random), "at least one of each");
    CHECK_REFUSED(jf::draw_network(one_layer_prior(0, 3), random), "0 units");
    CHECK_REFUSED(jf::draw_network(one_layer_prior(jf::Index{1} << 40, 3), random), "weights");
    CHECK_REFUSED(jf::draw_network(one_layer_prior(5, 0), random), "degrees above 0");
    CHECK_REFUSED(jf::limit_kernel(one_layer_prior(5, 0.6)), "no Gaussian process");
    CHECK_REFUSED(jf::limit_kernel(jf::network_prior{3, {{5, jf::parse_activation("gelu")}, {1}}}),
                  "no kernel for gelu");
}

TEST_CASE("wide networks have the kernel's covariance" * doctest::test_suite("slow")) {
    for (const char* name : {"tanh", "sigmoid", "relu"}) {
        CAPTURE(name);
        const jf::activation unit = jf::parse_activation(name);
        jf::network_prior prior{
            3, {{100, unit, {1.2}, {0.5}}, {100, unit, {1.8}, {0.3}}, {8, {}, {1.5, 10}, {0.2}}}};
        jf::random_stream random(2);
        const jf::matrix points = random.normals(3, 3);
        jf::matrix products(1500, 9);
        for (jf::Index i = 0; i < products.rows(); ++i) {
            const jf::matrix f = jf::draw_network(prior, random).outputs(points);
            for (jf::Index pair = 0; pair < 9; ++pair) {
                products(i, pair) = f.row(pair / 3).dot(f.row(pair % 3)) / 8;
            }
        }
        const jf::matrix right = jf::limit_kernel(prior)(points);
        prior.layers[2].weights.scale *= std::sqrt(10.0 / 8); // as if t weights were not rescaled
        const jf::matrix wrong = jf::limit_kernel(prior)(points);
        for (jf::Index pair = 0; pair < 9; ++pair) {
            CHECK(testing::sigmas(independent_mean(products.col(pair)), right(pair / 3, pair % 3)) <
                  testing::allowed_sigmas);
        }
        CHECK(testing::sigmas(independent_mean(products.col(0)), wrong(0, 0)) >
              testing::allowed_sigmas);
    }
}

TEST_CASE("near the origin the correlation is 1 - c |dx|^2" * doctest::test_suite("slow")) {
    const double variance = gaussian_mean(0.7, [](double z) { return std::pow(std::tanh(z), 2); });
    const double c = 1.5 * 1.5 *
                     gaussian_mean(0.7, [](double z) { return std::pow(std::cosh(z), -4); }) /
                     (2 * variance);
    jf::random_stream random(3);
    jf::matrix points = random.normals(4, 3);
    for (jf::Index i = 0; i < 4; ++i) {
        points.row(i) *= 0.01 * static_cast<double>(i) / points.row(i).norm();
    }
    jf::matrix losses(3000, 4); // each has the mean 1 - correlation
    for (jf::Index i = 0; i < losses.rows(); ++i) {
        const jf::matrix f =
            jf::draw_network(one_layer_prior(300, jf::infinity), random).outputs(points);
        losses.row(i) = (f.col(0).array() - f(0, 0)).square().transpose() / (2 * variance);
    }
    for (jf::Index i = 1; i < 4; ++i) {
        const jf::estimate found = independent_mean(losses.col(i));
        const double distance = points.row(i).norm();
        CHECK(testing::sigmas(found, c * distance * distance) < testing::allowed_sigmas);
        if (i > 1) { // the linear law through the first point
            CHECK(testing::sigmas(found, c * 0.01 * distance) > testing::allowed_sigmas);
        }
    }
}

TEST_CASE("t weights of 0.6 degrees of freedom give the stable law, and a unit that stays large" *
          doctest::test_suite("slow")) {
    constexpr double alpha = 0.6;
    const jf::vector point = jf::vector::Constant(3, 0.4);
    struct draws {
        jf::vector outputs = jf::vector(2000);
        jf::vector sum_over_largest = jf::vector(2000);
    };
    const auto draw = [&](double freedom) {
        jf::random_stream random(4);
        draws found;
        for (jf::Index i = 0; i < found.outputs.size(); ++i) {
            const auto net = jf::draw_network(one_layer_prior(1000, freedom), random);
            const jf::vector terms = net.first_layers(1).output(point).cwiseProduct(
                net.layers()[1].weight.row(0).transpose());
            found.outputs[i] = net.output(point)[0];
            found.sum_over_largest[i] = terms.cwiseAbs().sum() / terms.cwiseAbs().maxCoeff();
        }
        return found;
    };
    const draws heavy = draw(alpha);
    const draws light = draw(jf::infinity);

    // If P(|term| > x) tends to tail / x^alpha, E cos(t f) tends to exp(-rate |t|^alpha).
    const double tail = 2 * std::tgamma((alpha + 1) / 2) * std::pow(alpha, alpha / 2 - 1) /
                        (std::sqrt(std::numbers::pi) * std::tgamma(alpha / 2)) *
                        gaussian_mean(std::hypot(0.7, 1.5 * point.norm()), [&](double z) {
                            return std::pow(std::abs(std::tanh(z)), alpha);
                        });
    const double rate = tail * std::tgamma(1 - alpha) * std::cos(std::numbers::pi * alpha / 2);
    for (const double t : {0.05, 0.3, 3.0}) {
        CAPTURE(t);
        const jf::estimate found = independent_mean((t * heavy.outputs).array().cos());
        CHECK(testing::sigmas(found, std::exp(-rate * std::pow(t, alpha))) <
              testing::allowed_sigmas);
        CHECK(testing::sigmas(found, std::exp(-rate * t * t)) > testing::allowed_sigmas);
    }

    // The sum of the terms over the largest has the limiting mean 1 / (1 - alpha).
    CHECK(testing::sigmas(independent_mean(heavy.sum_over_largest), 1 / (1 - alpha)) <
          testing::allowed_sigmas);
    CHECK(testing::sigmas(independent_mean(light.sum_over_largest), 1 / (1 - alpha)) >
          testing::allowed_sigmas);
}
