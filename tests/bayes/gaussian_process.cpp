#include "support/testing.hpp"

#include <jeffreys/bayes/gaussian_process.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/random.hpp>

#include <cmath>
#include <numbers>

namespace {

jf::limit_kernel process_kernel() {
    return jf::limit_kernel(
        jf::kernel_scales{jf::vector::Ones(3), 1, {{jf::kernel_unit::tanh, 2, 0.5}}});
}

} // namespace

TEST_CASE("a Gaussian process follows the textbook formulas at every remainder of its tiles") {
    const auto kernel = process_kernel();
    jf::random_stream random(1);
    for (const jf::Index size : {1, 2, 11, 12, 13, 24, 27, 50, 101}) {
        CAPTURE(size);
        const jf::matrix inputs = random.normals(size, 3);
        const jf::matrix targets = random.normals(size, 1);
        const jf::matrix points = random.normals(size == 27 ? 600 : 13, 3);
        jf::matrix lower = kernel(inputs);
        lower.diagonal().array() += 0.09;
        REQUIRE(jf::detail::factor_cholesky(lower));
        const jf::matrix whitening = jf::detail::invert_lower(lower);
        const jf::matrix z = jf::detail::multiply(whitening, targets);
        const jf::matrix cross = jf::detail::multiply(whitening, kernel(inputs, points));

        const jf::gaussian_process process(kernel, inputs, targets.col(0), 0.3);
        const auto [mean, variance] = process.predict(points);
        CHECK((mean - jf::detail::multiply(cross.transpose(), z)).norm() < 1e-6);
        CHECK((variance - kernel.variances(points) + cross.colwise().squaredNorm().transpose())
                  .norm() < 1e-6);
        CHECK(process.log_marginal_likelihood() ==
              doctest::Approx(-z.squaredNorm() / 2 - lower.diagonal().array().log().sum() -
                              static_cast<double>(size) / 2 * std::log(2 * std::numbers::pi))
                  .epsilon(1e-7));
    }
}

TEST_CASE("draws have the posterior's mean and covariance") {
    const auto kernel = process_kernel();
    jf::random_stream random(2);
    const jf::matrix inputs = random.normals(1, 3);
    const jf::matrix points = 0.3 * random.normals(3, 3) + inputs.replicate(3, 1);
    const jf::matrix prior = kernel(points);
    const jf::matrix cross = kernel(inputs, points);
    const double total = kernel.variances(inputs)[0] + 0.25;
    constexpr double count = 20'000;
    const jf::matrix draws = jf::gaussian_process(kernel, inputs, jf::vector::Constant(1, 2), 0.5)
                                 .draw(points, 20'000, random);
    const jf::matrix found = jf::detail::covariance(draws);
    for (jf::Index i = 0; i < 3; ++i) {
        CHECK(testing::sigmas({draws.col(i).mean(), std::sqrt(found(i, i) / count)},
                              2 * cross(0, i) / total) < testing::allowed_sigmas);
        for (jf::Index j = 0; j <= i; ++j) {
            const jf::estimate entry{
                found(i, j),
                std::sqrt((found(i, i) * found(j, j) + found(i, j) * found(i, j)) / count)};
            CHECK(testing::sigmas(entry, prior(i, j) - cross(0, i) * cross(0, j) / total) <
                  testing::allowed_sigmas);
            CHECK(testing::sigmas(entry, prior(i, j)) > testing::allowed_sigmas);
        }
    }
}

TEST_CASE("duplicate inputs and no noise are interpolated") {
    jf::random_stream random(3);
    const jf::matrix inputs = random.normals(40, 3).replicate(3, 1);
    const jf::vector targets = inputs.col(0).array().sin();
    for (const double noise : {0.0, 1e-12}) {
        const jf::gaussian_process process(process_kernel(), inputs, targets, noise);
        const auto [mean, variance] = process.predict(inputs);
        CHECK((mean - targets).cwiseAbs().maxCoeff() < 1e-6);
        CHECK(variance.minCoeff() >= 0);
        CHECK(variance.maxCoeff() < 1e-9);
        CHECK((process.draw(inputs, 1, random).transpose() - targets).cwiseAbs().maxCoeff() < 1e-3);
    }
    const jf::gaussian_process torn(process_kernel(), jf::matrix::Ones(2, 3),
                                    jf::vector::LinSpaced(2, 1, 3), 0);
    CHECK(torn.predict(jf::matrix::Ones(1, 3)).mean[0] == doctest::Approx(2));
}

TEST_CASE("with no data a process is its prior, and bad data are refused") {
    const auto kernel = process_kernel();
    const jf::matrix points = jf::matrix::Identity(3, 3);
    const jf::gaussian_process prior(kernel, jf::matrix(0, 3), jf::vector(), 0);
    CHECK(prior.predict(points).mean.isZero(0));
    CHECK(prior.predict(points).variance == kernel.variances(points));
    CHECK(prior.log_marginal_likelihood() == 0);
    CHECK_REFUSED(jf::gaussian_process(kernel, points, jf::vector::Ones(2), 1), "3 inputs and 2");
    CHECK_REFUSED(jf::gaussian_process(kernel, points, jf::vector::Ones(3), -1), "sd -1");
    CHECK_REFUSED(
        jf::gaussian_process(kernel, jf::matrix::Ones(10'001, 3), jf::vector::Ones(10'001), 1),
        "limit of 10000");
}
