#include "support/samplers.hpp"

#include <cmath>
#include <numbers>
#include <string>
#include <vector>

namespace {

/// A proposal with its correction scaled: a wrong exponent, unless the factor is 1.
struct scaled_correction {
    bool snooker = false;
    double factor = 1;

    double propose(const jf::vector_view& point, jf::partners& others, jf::random_stream& random,
                   jf::vector_ref proposal) const {
        return factor * (snooker ? jf::snooker_move{}.propose(point, others, random, proposal)
                                 : jf::stretch_move{}.propose(point, others, random, proposal));
    }
};

/// A stretch that leaves it to the driver to wrap its result.
struct plainly_wrapped_stretch {
    static double propose(const jf::vector_view& point, const jf::partners& others,
                          jf::random_stream& random, jf::vector_ref proposal) {
        const auto centre = others[random.below(others.size())];
        const double stretch = std::pow(random.uniform() + 1, 2) / 2;
        proposal = centre + stretch * (point - centre);
        return static_cast<double>(point.size() - 1) * std::log(stretch);
    }

    static jf::move_needs needs(jf::Index /*dimension*/) { return {.allows_periods = true}; }
};

} // namespace

TEST_CASE("every move gives a correlated Gaussian's moments on every rung" *
          doctest::test_suite("slow")) {
    const jf::matrix precision{{2, -1, 0}, {-1, 2, -1}, {0, -1, 2}};
    const jf::matrix covariance = jf::matrix{{3, 2, 1}, {2, 4, 2}, {1, 2, 3}} / 4;
    for (const std::string move : testing::move_names) {
        CAPTURE(move);
        std::array rungs{jf::chain(0), jf::chain(1), jf::chain(2)};
        testing::sample(
            {.likelihood = testing::gaussian(precision), .move = move, .rungs = {1, 0.5, 0.25}},
            testing::normals(16, 3), {.warmup = 300, .steps = 3000},
            [&](const jf::sampler_state& state) {
                for (auto& rung : rungs) {
                    rung(state);
                }
                return false;
            });
        for (double temperature = 1; const auto& chain : rungs) {
            for (jf::Index i = 0; i < 3; ++i) {
                CHECK_AGREES(jf::mean_estimate(chain.coordinate(i)), 0);
                for (jf::Index j = 0; j <= i; ++j) {
                    const auto moment =
                        jf::mean_estimate(chain.coordinate(i).cwiseProduct(chain.coordinate(j)));
                    CHECK_AGREES(moment, temperature * covariance(i, j));
                    CHECK_DIFFERS(moment, 2 * temperature * covariance(i, j)); // the next rung's
                }
            }
            temperature *= 2;
        }
    }
}

TEST_CASE("a correction with the exponent d in place of d - 1 is caught" *
          doctest::test_suite("slow")) {
    for (const bool snooker : {false, true}) {
        const auto spread_with = [&](double factor) {
            auto sampler = jf::sampler(jf::with_gradient(testing::normal()),
                                       scaled_correction{snooker, factor}, {.seed = 1});
            return testing::mean_over(
                sampler.run(testing::normals(20, 5), {.warmup = 200, .steps = 8000}),
                testing::squared_norm);
        };
        CHECK_AGREES(spread_with(1), 5);
        CHECK_DIFFERS(spread_with(5.0 / 4), 5);
    }
}

TEST_CASE("the move's correction is not tempered" * doctest::test_suite("slow")) {
    jf::chain hot(1);
    testing::sample({.rungs = {1, 0.25}}, testing::normals(20, 5), {.warmup = 500, .steps = 6000},
                    [&](const jf::sampler_state& state) { return hot(state), false; });
    CHECK_AGREES(testing::mean_over(hot, testing::squared_norm), 5 * 4);

    // The same rung with the correction times beta.
    auto control = jf::sampler(jf::with_gradient(testing::normal(2)),
                               scaled_correction{false, 0.25}, {.seed = 1});
    CHECK_DIFFERS(testing::mean_over(control.run(testing::normals(20, 5), {.steps = 6000}),
                                     testing::squared_norm),
                  5 * 4);
}

TEST_CASE("snooker moves keep exact draws exact, at any scale" * doctest::test_suite("slow")) {
    const jf::run_plan plan{.warmup = 0, .steps = 400};
    const auto acceptance = [](const jf::chain& chain) {
        const jf::matrix x = chain.coordinate(0);
        const jf::Index gaps = x.rows() - 1;
        return jf::mean_estimate(
            (x.topRows(gaps).array() != x.bottomRows(gaps).array()).cast<double>());
    };
    std::vector<jf::estimate> rates;
    for (const double sd : {0.01, 1.0, 100.0}) {
        const auto chain = testing::sample({.likelihood = testing::normal(sd), .move = "snooker"},
                                           sd * testing::normals(100, 5), plan);
        CHECK_AGREES(testing::mean_over(chain, testing::squared_norm), 5 * sd * sd);
        CHECK_DIFFERS(testing::mean_over(chain, testing::squared_norm), 6 * sd * sd); // exponent d
        const jf::estimate rate = rates.emplace_back(acceptance(chain));
        CHECK_AGREES((jf::estimate{rate.value, std::hypot(rate.error, rates[0].error)}),
                     rates[0].value);
    }
}

TEST_CASE("stretch, DE and walk accept the same proposals when an axis is rescaled") {
    const jf::vector scales{{1, 0x1p-30, 1}};
    const jf::matrix precision = scales.cwiseAbs2().cwiseInverse().asDiagonal();
    const jf::matrix start = testing::normals(8, 3);
    for (const std::string move : {"stretch", "de", "walk"}) {
        const jf::run_plan plan{.warmup = 0, .steps = 100};
        const auto plain = testing::sample(
            {.likelihood = testing::gaussian(jf::matrix::Identity(3, 3)), .move = move}, start,
            plan);
        const auto scaled =
            testing::sample({.likelihood = testing::gaussian(precision), .move = move},
                            start * scales.asDiagonal(), plan);
        CHECK(plain.state.accepted == scaled.state.accepted);
        CHECK(jf::matrix(plain.points() * scales.asDiagonal()) == scaled.points());
    }
}

TEST_CASE("every move samples a von Mises density on periodic coordinates" *
          doctest::test_suite("slow")) {
    const testing::density von_mises = [](const jf::vector& x, jf::vector& gradient) {
        gradient = -x.array().sin();
        return x.array().cos().sum();
    };
    const auto mean_cosine = [](const jf::vector& x) { return x.array().cos().mean(); };
    const double truth = 0.565159103992485 / 1.266065877752008; // I1(1) / I0(1)
    constexpr double turn = 2 * std::numbers::pi;               // the peak is on the seam
    const jf::sampler_options options{.seed = 1,
                                      .periods = {{0, 0, turn}, {1, 0, turn}, {2, 0, turn}}};
    const jf::run_plan plan{.warmup = 300, .steps = 8000};
    for (const std::string move : testing::move_names) {
        CAPTURE(move);
        const auto chain =
            testing::sample({.likelihood = von_mises, .move = move, .options = options},
                            testing::normals(16, 3), plan);
        CHECK_AGREES(testing::mean_over(chain, mean_cosine), truth);
        CHECK(chain.points().minCoeff() >= 0);
        CHECK(chain.points().maxCoeff() < turn);
    }
    auto control = jf::sampler(jf::with_gradient(von_mises), plainly_wrapped_stretch{}, options);
    CHECK_DIFFERS(testing::mean_over(control.run(testing::normals(16, 3), plan), mean_cosine),
                  truth);

    auto undeclared = jf::sampler(jf::with_gradient(von_mises), scaled_correction{}, options);
    CHECK_REFUSED(undeclared.run(testing::normals(16, 3), plan), "periodic");
}

TEST_CASE("a mixture states its parts, and moves refuse bad settings") {
    CHECK(jf::mixture(jf::weighted(4, jf::de_move{}), jf::weighted(1, jf::snooker_move{}))
              .description() == "0.8 de + 0.2 snooker");
    CHECK_REFUSED(jf::mixture(jf::weighted(0, jf::de_move{}), jf::weighted(0, jf::snooker_move{})),
                  "weights");
    CHECK_REFUSED(jf::stretch_move{.scale = 1}.needs(3), "above 1");
    CHECK_REFUSED(jf::de_move{.gamma = -1}.needs(3), "gamma");
    CHECK_REFUSED(jf::walk_move{.subset = 1}.needs(3), "subset");
    CHECK_REFUSED(jf::hamiltonian_move({.target_acceptance = 1}), "acceptance");
}
