#include "support/property.hpp"
#include "support/testing.hpp"

#include <jeffreys/bayes/limit_kernel.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/kernel/detail/arcsine.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace {

/// The library's E[f(u) f(v)], for variances a and b and correlation rho.
double kernel_entry(jf::kernel_unit unit, double a, double b, double rho) {
    jf::matrix points(2, 2);
    points << std::sqrt(a), 0, rho * std::sqrt(b), std::sqrt(b * (1 - rho * rho));
    return jf::limit_kernel(jf::kernel_scales{jf::vector::Ones(2), 0, {{unit, 1, 0}}})(points)(0,
                                                                                               1);
}

/// The same by the trapezoidal rule, which converges geometrically for a smooth f. Needs a >= b.
double trapezoid_entry(double (*f)(double), double a, double b, double rho) {
    const auto average = [](double sd, const auto& g) {
        const int count = static_cast<int>(std::max(14.0, 17 * sd));
        const double step = 7.0 / count;
        double sum = 0;
        for (int i = -count; i <= count; ++i) {
            sum += g(sd * i * step) * std::exp(-0.5 * (i * step) * (i * step));
        }
        return sum * step / std::sqrt(2 * std::numbers::pi);
    };
    return average(std::sqrt(a), [&](double u) {
        const double centre = rho * std::sqrt(b / a) * u;
        return f(u) *
               average(std::sqrt(b * (1 - rho * rho)), [&](double v) { return f(centre + v); });
    });
}

} // namespace

TEST_CASE("the packed arcsine is the standard one") {
    double worst = 0;
    for (int i = -2000; i <= 2000; ++i) {
        for (const double x : {i / 2000.0, i * 1e-12, 1 - std::abs(i) * 1e-15}) {
            const double found = jf::detail::arcsine(jf::detail::broadcast(x))[0];
            worst = std::max(worst, std::abs(found - std::asin(x)) / (std::abs(found) + 1e-300));
        }
    }
    CHECK(worst < 1e-15);
    CHECK(jf::detail::arcsine(jf::detail::broadcast(1 + 1e-15))[0] == std::numbers::pi / 2);
}

TEST_CASE("smooth units' kernels agree with quadrature, also for variances in the hundreds") {
    const auto tanh = [](double z) { return std::tanh(z); };
    const auto sigmoid = [](double z) { return 1 / (1 + std::exp(-z)); };
    const auto erf = [](double z) { return std::erf(z); };
    for (const double a : {0.01, 0.4, 2.0, 15.0, 600.0}) {
        for (const double b : {a, a / 7, 0.003}) {
            for (const double rho : {-0.95, 0.3, 0.99, 0.9999, 1.0}) {
                CAPTURE(a);
                CAPTURE(b);
                CAPTURE(rho);
                CHECK(std::abs(kernel_entry(jf::kernel_unit::tanh, a, b, rho) -
                               trapezoid_entry(tanh, a, b, rho)) < 1e-6);
                CHECK(std::abs(kernel_entry(jf::kernel_unit::sigmoid, a, b, rho) -
                               trapezoid_entry(sigmoid, a, b, rho)) < 1e-6);
                CHECK(std::abs(kernel_entry(jf::kernel_unit::erf, a, b, rho) -
                               trapezoid_entry(erf, a, b, rho)) < 1e-9);
            }
        }
    }
}

TEST_CASE("the ReLU kernel agrees with its integral over the angle") {
    for (const double rho : {-1.0, -0.6, 0.0, 0.8, 1.0}) {
        constexpr int count = 20'000;
        double sum = 0;
        for (int i = 0; i < count; ++i) {
            const double angle = 2 * std::numbers::pi * (i + 0.5) / count;
            sum += std::max(std::cos(angle), 0.0) * std::max(std::cos(angle - std::acos(rho)), 0.0);
        }
        // A standard Gaussian in the plane has a mean squared radius of 2.
        CHECK(std::abs(kernel_entry(jf::kernel_unit::relu, 400, 9, rho) - 60 * 2 * sum / count) <
              1e-5);
    }
    CHECK(kernel_entry(jf::kernel_unit::relu, 0, 9, 0.5) == 0);
}

TEST_CASE("a kernel's three forms agree at any size and depth") {
    testing::check_property([] {
        jf::random_stream random(*rc::gen::arbitrary<std::uint64_t>());
        jf::kernel_scales scales{random.normals(3, 1).array().exp(), random.uniform()};
        for (jf::Index depth = random.below(4); depth > 0; --depth) {
            scales.layers.push_back({static_cast<jf::kernel_unit>(random.below(4)),
                                     3 * random.uniform(), random.uniform()});
        }
        const jf::limit_kernel kernel(scales);
        const jf::matrix points = random.normals(1 + random.below(20), 3);
        const jf::matrix gram = kernel(points);
        RC_ASSERT((gram - kernel(points, points)).norm() <= 1e-12 * gram.norm());
        RC_ASSERT((gram.diagonal() - kernel.variances(points)).norm() <= 1e-12 * gram.norm());
    });
}

TEST_CASE("a kernel refuses bad scales and points") {
    CHECK_REFUSED(jf::limit_kernel(jf::kernel_scales{jf::vector::Ones(2), -1}), "0 or more");
    CHECK_REFUSED(jf::limit_kernel(jf::kernel_scales{jf::vector::Ones(2)})(jf::matrix::Zero(2, 3)),
                  "the kernel takes 2");
}
