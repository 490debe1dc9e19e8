#include <jeffreys/core/point_set.hpp>
#include <jeffreys/geometry/widths.hpp>

#include <support/shapes.hpp>
#include <support/sticky_normals.hpp>
#include <support/testing.hpp>

#include <Eigen/Eigenvalues>

#include <cmath>

namespace {

/// A linear map whose singular values fall by `ratio`, from 1.
testing::linear_map ribbon(jf::Index inputs, jf::Index outputs, double ratio) {
    jf::random_stream random(1);
    jf::matrix axes = random.normals(inputs, outputs);
    jf::detail::orthonormalise_rows(axes, random);
    for (jf::Index i = 0; i < inputs; ++i) {
        axes.row(i) *= std::pow(ratio, -static_cast<double>(i));
    }
    return {axes.transpose()};
}

} // namespace

TEST_CASE("widths agree with the full covariance, on a slowly falling spectrum" *
          doctest::test_suite("slow")) {
    const auto map = ribbon(90, 101, 1.02);
    const auto samples = testing::sticky_normals(700, 7, 90, 0.5, 2);
    const auto found = jf::principal_widths(map, samples, {.count = 5});

    const jf::matrix outputs = jf::decode(map, samples.points());
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> exact(jf::detail::covariance(outputs));
    const jf::matrix projections = found.project(outputs);
    for (jf::Index i = 0; i < 5; ++i) {
        CHECK(std::abs(found.widths[i] / std::sqrt(exact.eigenvalues()[100 - i]) - 1) < 5e-4);
        CHECK(found.ranges[i] ==
              doctest::Approx(projections.col(i).maxCoeff() - projections.col(i).minCoeff()));
    }
    CHECK(found.mean.isApprox(outputs.colwise().mean().transpose(), 1e-10));
    CHECK(found.radius == doctest::Approx(std::sqrt(exact.eigenvalues().sum() * 4899 / 4900)));
}

TEST_CASE("widths twelve orders of magnitude apart are all found, among 12,288 outputs" *
          doctest::test_suite("slow")) {
    const auto found =
        jf::principal_widths(ribbon(5, 12'288, 1000), testing::sticky_normals(150, 4, 5, 0, 3));
    for (jf::Index i = 0; i < 5; ++i) {
        CHECK(testing::sigmas({found.widths[i], found.width_errors[i]},
                              std::pow(1000, -static_cast<double>(i))) < testing::allowed_sigmas);
    }
    CHECK(testing::sigmas(found.ratio.value_or(jf::estimate{}), 1000) < testing::allowed_sigmas);
}

TEST_CASE("the error bars of widths and their ratio match the scatter of correlated chains" *
          doctest::test_suite("slow")) {
    constexpr int runs = 100;
    // A long chain of few walkers, and one of many that is far shorter than its memory.
    jf::Index steps = 3000;
    jf::Index walkers = 4;
    double memory = 0.9;
    SUBCASE("long") {}
    SUBCASE("short") {
        steps = 30;
        walkers = 400;
        memory = 0.999;
    }
    const auto map = ribbon(3, 4, 2);
    double width_score = 0;
    double ratio_score = 0;
    double naive_score = 0;
    for (int seed = 0; seed < runs; ++seed) {
        const auto found =
            jf::principal_widths(map, testing::sticky_normals(steps, walkers, 3, memory, seed));
        width_score += std::pow(testing::sigmas({found.widths[1], found.width_errors[1]}, 0.5), 2);
        ratio_score += std::pow(testing::sigmas(found.ratio.value_or(jf::estimate{}), 2), 2);
        naive_score += std::pow(testing::sigmas({found.widths[1], 0.5 / std::sqrt(24e3)}, 0.5), 2);
    }
    const auto chi_square_sigmas = [](double score) {
        return testing::sigmas({score, std::sqrt(2.0 * runs)}, runs);
    };
    CHECK(chi_square_sigmas(width_score) < testing::allowed_sigmas);
    CHECK(chi_square_sigmas(ratio_score) < testing::allowed_sigmas);
    CHECK(chi_square_sigmas(naive_score) > testing::allowed_sigmas);
}

TEST_CASE("the ratio's error covers the bias of sorting 30 close widths" *
          doctest::test_suite("slow")) {
    constexpr int runs = 10;
    for (const double truth : {1.0, 1.015}) {
        const auto map = ribbon(30, 40, truth);
        jf::vector ratios(runs);
        for (int seed = 0; seed < runs; ++seed) {
            const auto found =
                jf::principal_widths(map, testing::sticky_normals(500, 4, 30, 0.5, seed));
            const jf::estimate ratio = found.ratio.value_or(jf::estimate{});
            CHECK(testing::sigmas(ratio, truth) < testing::allowed_sigmas);
            ratios[seed] = ratio.value;
        }
        // The control: the scatter between runs alone does not reach the truth.
        const double scatter =
            std::sqrt((ratios.array() - ratios.mean()).square().sum() / (runs - 1));
        CHECK(testing::sigmas({ratios.mean(), scatter}, truth) > testing::allowed_sigmas);
    }
}

#ifdef _OPENMP
TEST_CASE("widths are the same on any number of threads") {
    const auto map = ribbon(4, 50, 1.5);
    const auto samples = testing::sticky_normals(3, 2500, 4, 0.5, 4);
    const auto serial = jf::principal_widths(map, samples);
    const auto threaded = jf::principal_widths(map, samples, {}, jf::openmp_executor(3));
    CHECK(serial.axes == threaded.axes);
    CHECK(serial.widths == threaded.widths);
    CHECK(serial.width_errors == threaded.width_errors);
    CHECK(serial.mean == threaded.mean);
}
#endif

TEST_CASE("the radius ratio compares the samples with the codes") {
    const auto map = ribbon(3, 6, 2);
    jf::matrix points = jf::random_stream(5).normals(500, 3);
    points.rowwise() -= points.colwise().mean().eval();
    CHECK(jf::radius_ratio(map, jf::principal_widths(map, points), 4 * points) ==
          doctest::Approx(0.25));
}

TEST_CASE("degenerate clouds have plain widths, and bad ones are refused") {
    const auto map = ribbon(3, 30, 2);
    const auto still = jf::principal_widths(map, jf::matrix::Ones(40, 3));
    CHECK(still.widths.isZero(0));
    CHECK(!still.ratio);

    jf::matrix points = jf::random_stream(6).normals(40, 3);
    CHECK(jf::principal_widths(map, points, {.count = 6}).widths.tail(3).isZero(1e-14));
    CHECK(jf::principal_widths(map, points.topRows(2)).widths.tail(2).isZero(1e-14));
    CHECK(!jf::principal_widths(ribbon(1, 3, 2), points.leftCols(1)).ratio);
    CHECK_REFUSED(jf::principal_widths(map, points.topRows(1)), "at least 2 samples");
    CHECK_REFUSED(jf::principal_widths(map, points.leftCols(2)), "the decoder takes 3");
    points(7, 0) = jf::infinity;
    CHECK_REFUSED(jf::principal_widths(map, points), "is not finite");
}
