#include "../../examples/paper/cloud.hpp"

#include <support/sticky_normals.hpp>
#include <support/testing.hpp>

#include <cmath>

namespace {

/// Errors from 16 parts make the scores Student's t of 15 degrees of freedom, whose square has a
/// mean of 15/13 and a variance of 3.39.
double student_sigmas(const jf::vector& scores) {
    const auto runs = static_cast<double>(scores.size());
    return testing::sigmas({scores.squaredNorm() / runs, std::sqrt(3.39 / runs)}, 15.0 / 13);
}

paper::cloud sticky_chain(const jf::vector& widths, int seed) {
    return {testing::sticky_normals(400, 4, widths.size(), 0.5, seed).points() *
                widths.asDiagonal(),
            4};
}

/// Normal points with a standard deviation of 1/2.
paper::cloud points_near(const jf::vector& centre, int seed) {
    const jf::matrix normals = jf::random_stream(1000 + seed).normals(1000, centre.size());
    return {(normals / 2).rowwise() + centre.transpose()};
}

} // namespace

TEST_CASE("a radius ratio's error includes that of the samples' mean" *
          doctest::test_suite("slow")) {
    constexpr int runs = 100;
    const jf::vector ones = jf::vector::Ones(30);
    jf::vector scores(runs);
    jf::vector inner_scores(runs);
    jf::vector scores_about_a_fixed_mean(runs);
    for (int seed = 0; seed < runs; ++seed) {
        const paper::cloud samples = sticky_chain(ones, seed);
        const paper::cloud points = points_near(ones, seed);
        const paper::cloud inner = points_near(-ones / 2, runs + seed);
        const double truth = std::sqrt(1 / 1.25);
        scores[seed] = testing::sigmas(paper::radius_ratio(samples, points), truth);
        inner_scores[seed] =
            testing::sigmas(paper::radius_ratio(inner, points, samples), std::sqrt(0.5 / 1.25));
        scores_about_a_fixed_mean[seed] =
            testing::sigmas(paper::quotient(samples.radius_about(samples.centre()),
                                            points.radius_about(samples.centre())),
                            truth);
    }
    CHECK(student_sigmas(scores) < testing::allowed_sigmas);
    CHECK(student_sigmas(inner_scores) < testing::allowed_sigmas);
    CHECK(student_sigmas(scores_about_a_fixed_mean) > testing::allowed_sigmas);
}

TEST_CASE("a radius ratio in two axes has the error of those axes" * doctest::test_suite("slow")) {
    constexpr int runs = 60;
    const double truth = std::sqrt((1.6 * 1.6 + 1.3 * 1.3) / 4.5);
    jf::vector scores(runs);
    jf::vector scores_in_fixed_axes(runs);
    for (int seed = 0; seed < runs; ++seed) {
        const paper::cloud samples = sticky_chain(jf::vector{{1.6, 1.3, 1, 0.7}}, seed);
        const paper::cloud points = points_near(jf::vector{{0, 2, 2, 0}}, seed);
        scores[seed] = testing::sigmas(paper::radius_ratio_in_two_axes(samples, points), truth);
        const jf::principal_axes plane = samples.first_two_axes();
        scores_in_fixed_axes[seed] = testing::sigmas(
            paper::radius_ratio({plane.project(samples.rows), 4}, {plane.project(points.rows)}),
            truth);
    }
    CHECK(student_sigmas(scores) < testing::allowed_sigmas);
    CHECK(student_sigmas(scores_in_fixed_axes) > testing::allowed_sigmas);
}

TEST_CASE("a parabola explains an arc, and nothing of a blob") {
    jf::matrix points =
        jf::random_stream(1).normals(5000, 3) * jf::vector{{3, 1, 0.1}}.asDiagonal();
    CHECK(testing::sigmas(paper::arc_share({points}), 2.0 / 499) < testing::allowed_sigmas);
    // Adds a variance of 1 to that of the second axis.
    points.col(1) += points.col(0).cwiseAbs2() / (9 * std::sqrt(2));
    CHECK(testing::sigmas(paper::arc_share({points}), 0.5) < testing::allowed_sigmas);
    CHECK(testing::sigmas(paper::arc_share({points}), 0) > testing::allowed_sigmas);
}
