#include <jeffreys/core/box.hpp>

#include "support/samplers.hpp"

#include <algorithm>

namespace {

struct standing_still {
    template <jf::batch_evaluator Evaluator>
    void advance(jf::step_context<Evaluator>& /*context*/) {}
};

/// Each pair's swap rate after warm-up, with its error.
std::vector<jf::estimate> swap_rates_of(const testing::recipe& parts, const jf::matrix& start,
                                        const jf::run_plan& plan) {
    jf::matrix totals = jf::matrix::Zero(plan.steps + 1, parts.rungs.betas().size() - 1);
    testing::sample(parts, start, plan, [&](const jf::sampler_state& state) {
        if (state.kept()) {
            totals.row(state.kept_steps()) = state.swapped / static_cast<double>(start.rows());
        }
        return false;
    });
    std::vector<jf::estimate> rates;
    for (const auto& total : totals.colwise()) {
        rates.push_back(jf::mean_estimate(total.tail(plan.steps) - total.head(plan.steps)));
    }
    return rates;
}

} // namespace

TEST_CASE("ladders have the published ratios, and refuse betas that do not fall from 1") {
    CHECK(1 / jf::geometric_ladder(2, 10).betas()[1] == doctest::Approx(2.12628).epsilon(1e-5));
    CHECK(1 / jf::geometric_ladder(2, 30).betas()[1] == doctest::Approx(1.52980).epsilon(1e-5));
    CHECK(1 / jf::geometric_ladder(2, 2).betas()[1] == doctest::Approx(7));
    CHECK(jf::ladder_to_temperature(3, 100).down_to_prior().betas().isApprox(
        jf::vector{{1, 0.1, 0.01, 0}}));
    CHECK_REFUSED((jf::ladder{0.5, 0.2}), "starts at 1");
    CHECK_REFUSED((jf::ladder{1, 0.2, 0.2}), "must fall");
    CHECK_REFUSED((jf::ladder{1, -1}), "must fall");
    CHECK_REFUSED(jf::geometric_ladder(0, 3), "0 rungs");
    CHECK_REFUSED(jf::ladder_to_temperature(3, 0.5), "above 1");
}

TEST_CASE("swaps alone permute the states, and blobs follow them") {
    const auto tagged = [](const jf::vector& x) { return jf::with_blob<2>{0, {x[0], -x[0]}}; };
    const jf::vector tags = jf::vector::LinSpaced(12, 0, 11);
    auto sampler = jf::sampler(tagged, standing_still{}, jf::ladder{1, 0.5, 0.2}, {.walkers = 4});
    const auto chain =
        sampler.run(tags, {.warmup = 0, .steps = 30}, [&](const jf::sampler_state& state) {
            CHECK(std::ranges::is_permutation(jf::vector(state.walkers.points), tags));
            CHECK(state.walkers.tempered.blobs.col(0) == state.walkers.points);
        });
    CHECK(chain.blobs().col(1) == -chain.points());
    CHECK(chain.points().maxCoeff() == 11);
    CHECK(chain.state.swap_rates() == jf::vector::Ones(2));
    // Every swap succeeds, so the rungs rotate: from the fourth step on, each step ends 4 round
    // trips.
    CHECK(chain.state.round_trips == 4 * (30 - 3));
}

TEST_CASE("the default ladder swaps a quarter of the time" * doctest::test_suite("slow")) {
    const jf::run_plan plan{.warmup = 300, .steps = 5000};
    const testing::density wide = testing::normal(1e4);
    CHECK_AGREES(
        swap_rates_of({.prior = wide, .rungs = {1, 1.0 / 7}}, testing::normals(16, 2), plan)[0],
        0.25);
    CHECK_AGREES(
        swap_rates_of({.rungs = jf::geometric_ladder(2, 4)}, testing::normals(16, 4), plan)[0],
        0.25);
    CHECK_DIFFERS(
        swap_rates_of({.rungs = jf::geometric_ladder(2, 3)}, testing::normals(16, 4), plan)[0],
        0.25);
}

TEST_CASE("an adaptive ladder keeps its ends, evens out its rungs, and freezes" *
          doctest::test_suite("slow")) {
    const testing::recipe parts{.rungs = {1, 0.9, 0.8, 1.0 / 64}, .adaptive = true};
    jf::vector frozen;
    const auto chain =
        testing::sample(parts, testing::normals(32, 3), {.warmup = 5000, .steps = 500},
                        [&](const jf::sampler_state& state) {
                            frozen = state.step <= 5000 ? state.betas : frozen;
                            return false;
                        });
    CHECK(chain.state.betas == frozen);
    CHECK(frozen[0] == 1);
    CHECK(frozen[3] == 1.0 / 64);
    // A Gaussian swaps evenly on a geometric ladder: here, one of ratio 4.
    const jf::vector ratios = frozen.head(3).cwiseQuotient(frozen.tail(3));
    CHECK(ratios.minCoeff() > 3.5);
    CHECK(ratios.maxCoeff() < 4.5);
}

TEST_CASE("beta 0 needs a proper prior") {
    const jf::with_gradient likelihood(testing::normal());
    const jf::matrix start = testing::normals(8, 2);
    CHECK_REFUSED(jf::sampler(likelihood, jf::stretch_move{}, jf::ladder{1, 0}).begin(start, {}),
                  "no finite evidence");
    const jf::posterior everywhere(jf::unbounded(2), likelihood, jf::proper_prior);
    CHECK_REFUSED(jf::sampler(everywhere, jf::stretch_move{}, jf::ladder{1, 0}).begin(start, {}),
                  "must be proper");
}
