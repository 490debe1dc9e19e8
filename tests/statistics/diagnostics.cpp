#include <jeffreys/core/point_set.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include "support/sticky_normals.hpp"
#include "support/testing.hpp"

#include <cmath>
#include <cstdint>
#include <string>

namespace {

/// Stationary AR(1) walkers of unit variance, whose autocorrelation time is (1 + a) / (1 - a).
jf::matrix autoregressive(jf::Index steps, jf::Index walkers, double a, std::uint64_t seed = 1) {
    const jf::point_set chain = testing::sticky_normals(steps, walkers, 1, a, seed);
    return jf::matrix::Map(chain.points().data(), steps, walkers);
}

jf::verdict verdict_on(const jf::matrix& series) {
    jf::convergence_judge judge;
    judge.add("x", series);
    return judge.result();
}

std::string first_reason(const jf::matrix& series) {
    const auto found = verdict_on(series);
    return found.converged ? "converged" : found.reasons.at(0);
}

/// Sokal's variance for a window of 5 tau.
jf::estimate with_window_error(double time, jf::Index samples) {
    return {time, time * std::sqrt(2 * (10 * time + 1) / static_cast<double>(samples))};
}

} // namespace

TEST_CASE("an AR(1) series with coefficient 0.99 has an autocorrelation time of 199" *
          doctest::test_suite("slow")) {
    const jf::matrix series = autoregressive(250'000, 8, 0.99);
    const jf::point_set source(series.reshaped<Eigen::RowMajor>(series.size(), 1), 8);
    for (const double time :
         {jf::autocorrelation_time(series), jf::autocorrelation_times(source)[0],
          static_cast<double>(series.size()) / jf::effective_sample_size(series)}) {
        CHECK(testing::sigmas(with_window_error(time, series.size()), 199) <
              testing::allowed_sigmas);
        CHECK(testing::sigmas(with_window_error(time, series.size()), 100) >
              testing::allowed_sigmas); // one-sided sum
    }
}

TEST_CASE("the autocorrelation equals its direct sum") {
    const jf::matrix series = autoregressive(37, 3, 0.5);
    const jf::matrix centred = series.rowwise() - series.colwise().mean();
    const jf::vector found = jf::autocorrelation(series);
    for (jf::Index lag = 0; lag < 37; ++lag) {
        const double direct =
            centred.topRows(37 - lag).cwiseProduct(centred.bottomRows(37 - lag)).sum();
        CHECK(found[lag] == doctest::Approx(direct / centred.squaredNorm()));
    }
    CHECK(jf::autocorrelation(jf::matrix::Ones(1, 1))[0] == 1);
}

TEST_CASE("walkers that move together do not count as independent" * doctest::test_suite("slow")) {
    const jf::matrix own = autoregressive(20'000, 16, 0.8);
    const jf::matrix together =
        (own + autoregressive(20'000, 1, 0.8, 2).replicate(1, 16)) / std::sqrt(2.0);
    const double truth = 20'000 / 9.0 / (0.5 + 0.5 / 16);
    const jf::estimate relative = with_window_error(9, 20'000);
    const double size = jf::effective_sample_size(together);
    const jf::estimate found{size, size * relative.error / relative.value};
    CHECK(testing::sigmas(found, truth) < testing::allowed_sigmas);
    CHECK(testing::sigmas(found, 16 * 20'000 / 9.0) > testing::allowed_sigmas);
}

TEST_CASE("R-hat matches its definition, and sees a difference in spread or in heavy tails") {
    // From arviz.rhat(series.T, method="rank").
    const jf::matrix small{{0.3, 1.9},  {-1.2, 0.4}, {0.8, 2.5},  {0.1, 1.1},
                           {-0.5, 0.7}, {1.4, 3.0},  {-0.9, 0.4}, {0.2, 1.6}};
    CHECK(jf::rhat(small) == doctest::Approx(1.25269).epsilon(1e-5));

    jf::matrix series = autoregressive(1000, 4, 0);
    const jf::matrix cauchy = series.cwiseQuotient(autoregressive(1000, 4, 0, 2));
    CHECK(jf::rhat(series) < 1.01);
    CHECK(jf::rhat(cauchy) < 1.01);
    CHECK(jf::rhat(cauchy.rowwise() + Eigen::RowVector4d(0, 0, 0, 3)) > 1.05);
    series.col(0) *= 4;
    CHECK(jf::rhat(series) > 1.05);
}

TEST_CASE("the verdict names stuck walkers, modes that never mix, drift and a short chain") {
    const jf::matrix good = autoregressive(1000, 8, 0.5);
    CHECK(first_reason(good) == "converged");

    jf::matrix series = good;
    series.col(3).setConstant(0.1);
    CHECK(first_reason(series).starts_with("stuck: walker 3 hardly ever moved; "));
    CHECK(jf::autocorrelation_time(series) == jf::infinity);
    CHECK(std::isfinite(verdict_on(series).min_ess));

    series = good;
    series.leftCols(4).array() += 10;
    series.rightCols(4).array() -= 10;
    CHECK(first_reason(series).starts_with("modes that never mix: walkers 4, 5, 6, 7 "));

    series = good.colwise() + jf::vector::LinSpaced(1000, 0, 0.6);
    CHECK(jf::rhat(series) < 1.05); // so R-hat alone would pass it
    CHECK(first_reason(series).starts_with("drift: the mean of x went from"));

    CHECK(first_reason(good.topRows(5)).starts_with("too short"));
    CHECK(first_reason(good.topRows(0)).starts_with("too short"));
    CHECK(first_reason(jf::matrix::Ones(100, 4)).starts_with("stuck"));
    CHECK_FALSE(verdict_on(autoregressive(1000, 8, 0.98)).converged);
}

TEST_CASE("stationary series are called converged, over 100 seeds" * doctest::test_suite("slow")) {
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
        CHECK(first_reason(autoregressive(600, 8, 0.6, seed)) == "converged");
    }
}

TEST_CASE("a walker that has not moved is not mapped again") {
    const jf::matrix points{{1}, {2}, {1}, {3}, {1}, {4}, {5}, {4}, {1}};
    jf::Index mapped = 0;
    const auto doubled = [&](const jf::matrix_view& rows) {
        mapped += rows.rows();
        return jf::matrix(2 * rows);
    };
    CHECK(jf::detail::map_moves(doubled, points, 2) == 2 * points);
    CHECK(mapped == 6);
}
