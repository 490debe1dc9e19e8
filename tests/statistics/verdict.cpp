#include <jeffreys/statistics/chain_summary.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include "support/reasons.hpp"
#include "support/sticky_normals.hpp"
#include "support/testing.hpp"

#include <cmath>
#include <cstdint>
#include <functional>
#include <sstream>
#include <string>
#include <vector>

namespace {

/// Three coordinates, of which the second is changed as a series of steps by walkers.
jf::verdict verdict_after(const jf::point_set& sound,
                          const std::function<void(jf::matrix&)>& change,
                          const jf::convergence_criteria& criteria = {}) {
    jf::matrix points = sound.points();
    jf::matrix series = jf::detail::series_of(points, 1, sound.walkers());
    change(series);
    points.col(1) = series.reshaped<Eigen::RowMajor>();
    const std::vector<std::string> names{"a", "slope", "c"};
    return jf::diagnose(jf::point_set(points, sound.walkers()), names, criteria);
}

/// At most 5 in 100.
void check_few_alarms(int seeds, const std::function<jf::point_set(std::uint64_t)>& make) {
    int alarms = 0;
    for (int seed = 0; seed < seeds; ++seed) {
        const jf::verdict found = jf::diagnose(make(seed));
        if (!found.converged) {
            MESSAGE(found.reasons[0]);
            ++alarms;
        }
    }
    CHECK(20 * alarms <= seeds);
}

} // namespace

TEST_CASE("a summary has ArviZ's numbers, and the autocorrelation time is emcee's") {
    jf::matrix series = jf::matrix::Zero(101, 3); // an odd length, with ties
    for (int w = 0; w < 3; ++w) {
        for (int t = 1; t < 101; ++t) {
            const int k = (t * t * (w + 2) * 37 + t * 11 + w * 5) % 101;
            series(t, w) =
                k % 5 == 0 ? series(t - 1, w) : 0.5 * series(t - 1, w) + (k - 50) * (w + 2) / 100.0;
        }
    }
    const jf::series_summary found = jf::summarise_series(series);
    // From arviz-stats 1.3.2 and emcee 3.1.6.
    for (const auto& [ours, theirs] : {std::pair(found.mean_ess, 80.0372049767),
                                       {found.sd_ess, 41.1921251463},
                                       {found.bulk_ess, 80.3533810767},
                                       {found.tail_ess, 131.678461229},
                                       {found.bulk_rhat, 1.01690769502},
                                       {found.folded_rhat, 1.08389987274},
                                       {found.rhat, 1.08389987274},
                                       {jf::rhat(series), 1.08389987274},
                                       {found.mean.error, 0.119210450097},
                                       {found.sd.error, 0.11163957882},
                                       {found.quantiles[0].error, 0.324377414515},
                                       {found.quantiles[1].error, 0.135},
                                       {found.quantiles[2].error, 0.123237743253},
                                       {jf::autocorrelation_time(series), 3.06205570904}}) {
        CHECK(ours / theirs == doctest::Approx(1).epsilon(1e-9));
    }
    CHECK_REFUSED(jf::summarise_series(series.topRows(3)), "four steps");
    CHECK_REFUSED(jf::summarise_series(series, {1.0}), "between 0 and 1");
    CHECK(jf::summarise_series(jf::matrix::Ones(10, 2)).sd.error == 0);
}

TEST_CASE("the table of a chain has a row for each name, and the thresholds that it met") {
    const std::vector<std::string> names{"\u03bc", "slope", "c"};
    const jf::chain_summary found =
        jf::summarise(testing::sticky_normals(500, 8, 3, 0.3, 1), names);
    CHECK(testing::sigmas(found.parameters[1].sd, 1) < testing::allowed_sigmas);
    CHECK(testing::sigmas(found.parameters[1].quantiles[2], 1.64485) < testing::allowed_sigmas);
    CHECK(testing::sigmas(found.parameters[1].quantiles[2], 1.28155) > testing::allowed_sigmas);
    std::ostringstream out;
    out << found;
    for (const char* words : {"\nslope  ", "\n\u03bc      ", "400 effective", "R-hat under 1.01"}) {
        CHECK(out.str().c_str() == doctest::Contains(words));
    }
}

TEST_CASE("neither a mean nor its error is ever -0") {
    for (const double value : {0.0, -0.0, 0.1, -3.0, -1e-200}) {
        for (const jf::Index walkers : {1, 5}) {
            const jf::estimate mean = jf::mean_estimate(jf::matrix::Constant(41, walkers, value));
            CHECK(mean.error == 0);
            CHECK_FALSE(std::signbit(mean.error));
            CHECK(std::signbit(mean.value) == (value < 0));
        }
    }
    CHECK(jf::detail::with_decimals(-0.0004, 3) == "0.000");
    CHECK(jf::detail::with_decimals(-0.004, 3) == "-0.004");
}

TEST_CASE("one odd chain among many is named" * doctest::test_suite("slow")) {
    struct odd_chain {
        jf::Index walkers;
        double scale;
        double shift;
    };
    for (const odd_chain odd : {odd_chain{4, 0.5, 0},
                                {32, 0.2, 0},
                                {32, 1, 1.2},
                                {64, 3, 0},
                                {64, 1.5, 0},
                                {16, 1, -0.4}}) {
        const jf::point_set sound = testing::sticky_normals(2000, odd.walkers, 3, 0, 1);
        const jf::verdict found = verdict_after(sound, [&](jf::matrix& series) {
            series.col(2) = odd.scale * series.col(2).array() + odd.shift;
        });
        CHECK_REASON(found, odd.shift == 0 ? "the sd of slope" : "the mean of slope");
        CHECK_REASON(found, "for walker 2,");
        CHECK(jf::diagnose(sound).converged);
    }
}

TEST_CASE("an alternating chain is judged by its spread") {
    // The squares have an autocorrelation time of 199, so 16,000 points are worth 80.
    const jf::verdict found = jf::diagnose(testing::sticky_normals(2000, 8, 1, -0.995, 1));
    CHECK_REASON(found, "too few effective samples");
    CHECK(found.min_ess > 80.0 / 3);
    CHECK(found.min_ess < 80.0 * 3);
    CHECK(jf::autocorrelation_time(testing::sticky_normals(2000, 1, 1, -0.9, 1).points()) > 0);
}

TEST_CASE("walkers that arrive late are flagged, however briefly they were away" *
          doctest::test_suite("slow")) {
    const jf::point_set sound = testing::sticky_normals(20'000, 32, 3, 0.8, 1); // it is thinned
    const auto away = [&](jf::Index first, jf::Index steps, jf::Index walkers, double distance) {
        return verdict_after(sound, [&](jf::matrix& series) {
            series.block(first, 5, steps, walkers).array() += distance;
        });
    };
    CHECK(away(0, 3, 1, 8).converged); // which changes nothing that a user computes
    CHECK_REASON(away(0, 70, 1, 1000), "without kept steps 0 to 311, where walker 5 ");
    CHECK_REASON(away(0, 400, 3, 15), "far samples: slope");
    CHECK_REASON(away(0, 3, 1, 1e200), "far samples: slope");      // whose squares overflow
    CHECK_REASON(away(10'000, 2, 1, -1000), "far samples: slope"); // between the judged steps
}

TEST_CASE("the thresholds are options, and the verdict records them") {
    const jf::point_set brief = testing::sticky_normals(100, 4, 3, 0, 1);
    const jf::verdict lax = jf::diagnose(brief, {}, {.max_rhat = 1.05, .min_ess = 100});
    CHECK(lax.converged);
    CHECK(lax.criteria.min_ess == 100);
    CHECK_REASON(jf::diagnose(brief), "under 400; run at least");

    const jf::point_set sound = testing::sticky_normals(2000, 4, 3, 0, 1);
    const auto part = [](jf::matrix& series) { series.leftCols(2).array() += 0.35; };
    CHECK_REASON(verdict_after(sound, part, {.min_ess = 0}), "R-hat of slope");
    CHECK(verdict_after(sound, part, {.max_rhat = 1.05, .min_ess = 0}).converged);
}

TEST_CASE("many short walkers may have the R-hat that chance gives them, and no more") {
    const jf::point_set sound = testing::sticky_normals(400, 256, 3, 0.7, 1);
    const jf::verdict found = jf::diagnose(sound);
    CHECK(found.converged);
    CHECK(found.max_rhat > 1.01);
    CHECK(found.max_rhat < found.allowed_rhat);
    CHECK_REASON(jf::diagnose(sound, {}, {.max_rhat = 1.00001}), "walkers disagree");
    CHECK_REASON(verdict_after(sound, [](jf::matrix& x) { x.leftCols(128).array() += 0.5; }),
                 "walkers disagree");
}

TEST_CASE("the verdict's effective size is no more than the walkers' average supports") {
    const jf::point_set own = testing::sticky_normals(4000, 32, 3, 0, 1);
    const jf::matrix shared = testing::sticky_normals(4000, 1, 1, 0, 2).points();
    const jf::verdict found =
        verdict_after(own, [&](jf::matrix& series) { series += shared.replicate(1, 32); });
    const double truth = 4000 / (0.5 + 0.5 / 32); // and it is measured to 10%
    CHECK(found.min_ess < 1.45 * truth);
    CHECK(found.min_ess > 0.55 * truth);
    CHECK(jf::diagnose(own).min_ess > 10 * truth);
}

TEST_CASE("a few divergences are a reason if they cluster") {
    struct diverged_chain : jf::point_set {
        struct {
            jf::Index divergences = 8;
            jf::matrix divergent_starts;
            static jf::Index sampling_steps() { return 1000; }
            static jf::vector variance_between_replicas() { return {}; }
        } state;
    };
    diverged_chain chain{testing::sticky_normals(1000, 8, 3, 0, 1), {}};
    chain.state.divergent_starts = chain.points().topRows(8);
    CHECK(jf::diagnose(chain).converged);
    chain.state.divergent_starts.col(2).setLinSpaced(-2.5, -1.5);
    CHECK_REASON(jf::diagnose(chain), "8 of them cluster where x2 is low");
}

TEST_CASE("sound chains of 3 to 300 dimensions raise few false alarms" *
          doctest::test_suite("slow")) {
    check_few_alarms(100, [](auto seed) { return testing::sticky_normals(1000, 4, 3, 0.4, seed); });
    check_few_alarms(40, [](auto seed) { return testing::sticky_normals(400, 24, 30, 0.6, seed); });
    check_few_alarms(20, [](auto seed) { return testing::sticky_normals(400, 8, 300, 0.3, seed); });
}

TEST_CASE("heavy tails that all walkers share pass, and do not hide a far walker" *
          doctest::test_suite("slow")) {
    const auto with_tails = [](int kind, std::uint64_t seed) {
        const Eigen::ArrayXXd z = testing::sticky_normals(1000, 16, 12, 0.5, seed).points();
        const Eigen::ArrayXXd chi2 =
            z.middleCols(3, 3).square() + z.middleCols(6, 3).square() + z.rightCols(3).square();
        Eigen::ArrayXXd x = z.leftCols(3);
        if (kind == 0) {
            x /= (chi2 / 3).sqrt(); // Student's t
        } else if (kind == 1) {
            x /= z.rightCols(3); // Cauchy
        } else {
            x = (kind * x / 2).exp();
        }
        return jf::point_set(x.matrix(), 16);
    };
    for (const int kind : {0, 1, 2, 4}) {
        check_few_alarms(40, [&](auto seed) { return with_tails(kind, seed); });
    }
    for (std::uint64_t seed = 1; seed <= 8; ++seed) {
        CHECK(jf::diagnose(with_tails(0, seed)).notes.at(0).starts_with("heavy tails"));
        CHECK(jf::diagnose(with_tails(1, seed)).notes.at(0).starts_with("heavy tails"));
        CHECK(jf::diagnose(testing::sticky_normals(1000, 16, 3, 0.5, seed)).notes.empty());
    }
    CHECK_REASON(verdict_after(with_tails(0, 1),
                               [](jf::matrix& series) { series.block(0, 5, 5, 1).array() += 1e4; }),
                 "far samples: slope");
}
