#include <jeffreys/core/box.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/io/checkpoint.hpp>
#include <jeffreys/sampling/moves/guided_move.hpp>

#include "support/allocations.hpp"
#include "support/samplers.hpp"

#include <cmath>
#include <numbers>

namespace {

using plain_density = std::function<double(const jf::vector&)>;

plain_density values_only(const testing::density& density) {
    return [density, unused = jf::vector()](const jf::vector& x) mutable {
        return density(x, unused);
    };
}

testing::density normal_at(double centre, double sd) {
    return [=](const jf::vector& x, jf::vector& gradient) {
        gradient = (centre - x.array()) / (sd * sd);
        return -gradient.squaredNorm() * sd * sd / 2;
    };
}

/// Two unit normals, at 0 and at `gap` on the first axis. The second has a quarter of the mass.
testing::density two_normals(double gap, double second = 0.25) {
    return [=](const jf::vector& x, jf::vector& gradient) {
        const double odds = std::log(second / (1 - second)) + gap * (x[0] - gap / 2);
        gradient = -x;
        gradient[0] += gap / (1 + std::exp(-odds));
        return -x.squaredNorm() / 2 + std::max(odds, 0.0) + std::log1p(std::exp(-std::abs(odds)));
    };
}

/// A family of a user's own: a normal with independent coordinates, by least squares.
struct fitted_normal {
    static jf::vector fit(const jf::guide_data& data, const jf::executor_view& /*runner*/) {
        jf::matrix terms(data.points.rows(), 2 * data.points.cols() + 1);
        terms << data.points, data.points.cwiseAbs2(), jf::vector::Ones(terms.rows());
        const jf::matrix weighted = data.weights.asDiagonal() * terms;
        jf::matrix factor = weighted.transpose().lazyProduct(terms);
        REQUIRE(jf::detail::factor_cholesky(factor));
        const jf::matrix whitener = jf::detail::invert_lower(factor);
        const jf::vector white =
            whitener.lazyProduct(jf::vector(weighted.transpose().lazyProduct(data.values)));
        return whitener.transpose().lazyProduct(white);
    }

    static jf::with_gradient<testing::density> with(const jf::vector_view& given) {
        return jf::with_gradient<testing::density>(
            [numbers = jf::vector(given)](const jf::vector& x, jf::vector& gradient) {
                const auto linear = numbers.head(x.size());
                const auto square = numbers.segment(x.size(), x.size());
                gradient = linear + 2 * square.cwiseProduct(x);
                return x.dot(linear + gradient) / 2;
            });
    }
};

struct guided_recipe {
    jf::guided_move move;
    testing::density likelihood = testing::normal();
    testing::density prior = testing::flat;
    jf::ladder rungs{};
    jf::sampler_options options{.seed = 1};
    jf::Index threads = 1;
};

jf::guided_move guided_by(const testing::density& guide, jf::guided_options options = {}) {
    return jf::guided_move(jf::with_gradient(guide), options);
}

/// Neither term shows its gradient.
auto guided_sampler(const guided_recipe& parts) {
    return jf::sampler(
        jf::posterior(values_only(parts.prior), values_only(parts.likelihood), jf::proper_prior),
        parts.move, parts.rungs, parts.options, jf::openmp_executor(parts.threads));
}

jf::estimate share_beyond(const jf::chain& chain, double edge) {
    return testing::mean_over(chain, [=](const jf::vector& x) { return x[0] > edge ? 1 : 0; });
}

} // namespace

TEST_CASE("the guided move is exact with any guide, and quick with a good one" *
          doctest::test_suite("slow")) {
    const testing::density partial = [](const jf::vector& x, jf::vector& gradient) {
        return x[1] > 0.5 ? std::nan("") : testing::normal()(x, gradient);
    };
    const testing::density backward = [](const jf::vector& x, jf::vector& gradient) {
        gradient = x;
        return -x.squaredNorm() / 2;
    };
    const std::map<std::string, testing::density> guides{
        {"right", testing::normal()},   {"off centre", normal_at(1, 1)},
        {"narrow", normal_at(0, 0.4)},  {"flat", testing::flat},
        {"undefined in part", partial}, {"with a backward gradient", backward}};
    const auto cost = [](const jf::chain& chain, const jf::estimate& found) {
        return static_cast<double>(chain.state.evaluations) * found.error * found.error;
    };
    const jf::matrix start = testing::normals(16, 4);
    const jf::chain unguided = testing::sample({.move = "de"}, start, {200, 4000});
    const double usual = cost(unguided, testing::mean_over(unguided, testing::squared_norm));
    for (const auto& [name, guide] : guides) {
        CAPTURE(name);
        const jf::chain chain = guided_sampler({guided_by(guide)}).run(start, {200, 4000});
        const jf::estimate found = testing::mean_over(chain, testing::squared_norm);
        CHECK_AGREES(found, 4);
        CHECK_DIFFERS(found, 8); // the exponent 1 / 2
        CHECK_AGREES(jf::mean_estimate(chain.coordinate(1)), 0);
        CHECK_DIFFERS(jf::mean_estimate(chain.coordinate(1)), 1); // a guide's own centre
        CHECK(((name != "right" && name != "off centre") || cost(chain, found) < usual / 4));
        CHECK(chain.state.failures + chain.state.divergences == 0);
    }
}

TEST_CASE("unguided steps reach a mode that the guide is blind to" * doctest::test_suite("slow")) {
    const testing::density blind = [](const jf::vector& x, jf::vector& gradient) {
        return x[0] > 2.5 ? -jf::infinity : testing::normal()(x, gradient);
    };
    const auto share_with = [&](const testing::density& guide, double unguided) {
        const guided_recipe parts{guided_by(guide, {.unguided_share = unguided}), two_normals(5)};
        return share_beyond(guided_sampler(parts).run(0.3 * testing::normals(16, 3), {500, 15'000}),
                            2.5);
    };
    const double truth = 0.25 + 0.5 * std::erfc(2.5 / std::numbers::sqrt2) / 2;
    for (const testing::density& guide : {blind, testing::normal()}) {
        const jf::estimate found = share_with(guide, jf::guided_options{}.unguided_share);
        CHECK_AGREES(found, truth);
        CHECK_DIFFERS(found, 0);
    }
    CHECK(share_with(blind, 0).value == 0);
}

TEST_CASE("a long warm-up lets a walk jump between the guide's modes" *
          doctest::test_suite("slow")) {
    jf::matrix start = testing::normals(32, 3);
    start.col(0).head(24).array() += 30;
    const guided_recipe parts{guided_by(two_normals(30, 0.6), {.unguided_share = 0}),
                              two_normals(30)};
    const jf::estimate found = share_beyond(guided_sampler(parts).run(start, {600, 500}), 15);
    CHECK_AGREES(found, 0.25);
    CHECK_DIFFERS(found, 0.6); // the guide's share
}

TEST_CASE("the guided move keeps every rung, blob and constraint right" *
          doctest::test_suite("slow")) {
    const testing::density decay = [](const jf::vector& x, jf::vector& gradient) {
        gradient.setConstant(x.size(), -1);
        return -x.sum();
    };
    guided_recipe parts{guided_by(normal_at(-1, 2)), decay, decay, {1, 0.4, 0}};
    parts.options.constraints = jf::constraints().positive("x", 3);
    auto walk = guided_sampler(parts);
    jf::chain warmer(1);
    const jf::chain chain = walk.run(testing::normals(12, 3).cwiseAbs(), {200, 1500}, warmer);
    const auto sum = [](const jf::vector& x) { return x.sum(); };
    CHECK_AGREES(testing::mean_over(chain, sum), 3 / 2.0);
    CHECK_AGREES(testing::mean_over(warmer, sum), 3 / 1.4);
    CHECK_DIFFERS(testing::mean_over(warmer, sum), 3 / 2.0);

    const auto with_sum = [](const jf::vector& x) { return jf::with_blob<1>{-x.sum(), {x.sum()}}; };
    const jf::box cube(3, 0, 1);
    const jf::chain walled = jf::sampler(jf::posterior(cube, with_sum), parts.move)
                                 .run(jf::draw_start(cube, 12, 1), {100, 1500});
    CHECK(walled.blobs().col(0).isApprox(walled.points().rowwise().sum()));
    CHECK_AGREES(testing::mean_over(walled, sum), 3 - 3 / (std::numbers::e - 1));
    CHECK_DIFFERS(testing::mean_over(walled, sum), 3 / (std::numbers::e - 1)); // the other sign
}

TEST_CASE("a fitted guide learns its density, also in a mixture" * doctest::test_suite("slow")) {
    const jf::guided_move move{fitted_normal{}};
    const jf::matrix start = testing::normals(12, 5);
    const auto target = values_only(normal_at(3, 0.5));
    const jf::chain alone = jf::sampler(target, move).run(start, {150, 500});
    const jf::chain mixed =
        jf::sampler(target, jf::mixture(jf::weighted(3, jf::de_move{}), jf::weighted(1, move)))
            .run(start, {600, 2000});
    CHECK(alone.state.acceptance().mean() > 0.6);
    for (const jf::chain* chain : {&alone, &mixed}) {
        CHECK_AGREES(testing::mean_over(*chain, testing::squared_norm), 5 * 9.25);
        CHECK_DIFFERS(testing::mean_over(*chain, testing::squared_norm), 5 * 9.5);
        for (const auto& [place, numbers] : chain->state.tuning_arrays) {
            CHECK(numbers.rows() < 1000); // the record is gone
        }
    }
}

TEST_CASE("a guided chain is the same for any threads, and from a checkpoint at any step") {
    const testing::temporary_folder top;
    guided_recipe parts{jf::guided_move(fitted_normal{}), normal_at(1, 2)};
    parts.rungs = {1, 0.5};
    const jf::matrix start = testing::normals(20, 3);
    const jf::run_plan plan{.warmup = 12, .steps = 3};
    const jf::sampler_state whole = guided_sampler(parts).run(start, plan).state;
    parts.threads = 3;
    jf::sampler_state state = guided_sampler(parts).begin(start, plan);
    while (state.step < whole.step) {
        guided_sampler(parts).advance(state, [](const jf::sampler_state&) { return true; });
        jf::save_checkpoint(top / "state", {state, {}});
        state = jf::load_checkpoint(top / "state").state;
    }
    CHECK(state.walkers.points == whole.walkers.points);
    CHECK(state.tuning == whole.tuning);
    CHECK(state.evaluations == whole.evaluations);
}

TEST_CASE("after warm-up, a guided step allocates nothing") {
    auto walk = guided_sampler({guided_by(testing::normal(), {.unguided_share = 0.3})});
    auto state = walk.begin(testing::normals(8, 3), {.warmup = 30, .steps = 30});
    walk.advance(state, [](const jf::sampler_state& seen) { return seen.step == 35; });
    CHECK(testing::allocations_in([&] { walk.advance(state); }) == 0);
}

TEST_CASE("the guided move refuses what it cannot use, and runs without a warm-up") {
    CHECK_REFUSED(guided_by(testing::flat, {.unguided_share = 1}), "unguided share is 1");
    CHECK_REFUSED(guided_by(testing::flat, {.guide_cost = -1}), "cost is -1");
    guided_recipe parts{guided_by([](const jf::vector&, jf::vector&) -> double {
        throw std::runtime_error("off the table");
    })};
    const jf::matrix start = testing::normals(8, 3);
    CHECK_REFUSED(guided_sampler(parts).run(start, {0, 10}), "the guide threw \"off the table\"");
    CHECK_REFUSED(guided_sampler(parts).run(start.topRows(3), {0, 10}), "walkers");
    parts.options.failures = jf::on_failure::reject;
    CHECK(guided_sampler(parts).run(start, {0, 10}).state.failures == 0);
    parts.move = jf::guided_move(fitted_normal{});
    CHECK(guided_sampler(parts).run(start, {0, 10}).state.acceptance().mean() > 0.3);
}
