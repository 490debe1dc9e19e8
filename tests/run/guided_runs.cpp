#include <jeffreys/io/checkpoint.hpp>
#include <jeffreys/run/sample_manifold.hpp>
#include <jeffreys/sampling/moves/detail/guided/step.hpp>

#include "support/networks.hpp"
#include "support/samplers.hpp"
#include "support/shapes.hpp"

#include <cmath>
#include <sstream>

namespace {

jf::network<float> random_decoder(const std::vector<jf::Index>& sizes, std::string_view hidden) {
    jf::random_stream random(1);
    return jf::network<double>(testing::random_layers(sizes, {hidden, "sigmoid"}, random))
        .cast<float>();
}

/// By importance sampling from the region.
jf::estimate mean_log_volume_in(const jf::any_decoder& map, const jf::any_region& area,
                                jf::Index rank, double exponent) {
    const jf::matrix points = jf::draw_start(area, 20'000, 7);
    jf::vector values(points.rows());
    map.leading_volume_kernel(rank).values(points, values);
    Eigen::ArrayXd weights = (exponent * (values.array() - values.maxCoeff())).exp();
    weights /= weights.sum();
    const double mean = (weights * values.array()).sum();
    return {mean, (weights * (values.array() - mean)).matrix().norm()};
}

jf::estimate difference_of(const jf::estimate& a, const jf::estimate& b) {
    return {a.value - b.value, std::hypot(a.error, b.error)};
}

} // namespace

TEST_CASE("auto guides a costly ReLU decoder until it converges, at any rank" *
          doctest::test_suite("slow")) {
    const jf::network<float> map = random_decoder({4, 150, 500}, "relu");
    for (const jf::Index rank : {4, 3}) {
        std::ostringstream notices;
        const auto run = jf::sample_manifold(
            map, {.threads = 1, .monitor = {.notices = &notices}, .rank = rank});
        CHECK(run.summary.move == "guided");
        CHECK(notices.str().find("The guide pays") != std::string::npos);
        CHECK(run.summary.stopped_by == jf::stop_reason::target_ess);
        const auto gap = [&](double exponent) {
            return difference_of(run.summary.mean_log_volume,
                                 mean_log_volume_in(map,
                                                    run.summary.region.value_or(jf::box(4, 0, 1)),
                                                    rank, exponent));
        };
        CHECK_AGREES(gap(1), 0);
        CHECK_DIFFERS(gap(0.5), 0);
    }
}

TEST_CASE("a guided run that stops by itself does not pass over a thin patch of great volume" *
          doctest::test_suite("slow")) {
    // Two units make a steep ramp where x0 is within `width` above 0.5. It moves one output alone.
    constexpr double width = 1.0 / 2048;
    jf::random_stream random(1);
    auto layers = testing::random_layers({4, 150, 500}, {"relu", "linear"}, random);
    layers[0].weight.topRows(2) << 1, 0, 0, 0, 1, 0, 0, 0;
    layers[0].bias.head(2) << -0.5, -0.5 - width;
    layers[1].weight.leftCols(2).setZero();
    layers[1].weight.row(0).head(2) << 16 / width, -16 / width;
    const jf::network<double> map(layers);

    jf::sample_options options{.threads = 1};
    options.region = jf::box(4, -1, 1);
    options.monitor.notices = nullptr;
    options.observer = [](const jf::sampler_state& state) { return state.step == 1200; };
    const auto run = jf::sample_manifold(map, options);
    REQUIRE(run.summary.move == "guided");
    const Eigen::ArrayXd above = run.chain.points().col(0).array() - 0.5;
    const double share = (above > 0 && above < width).cast<double>().mean();
    CAPTURE(share);
    CHECK((!run.summary.verdict.converged || share > 0.1)); // the ramp has a fifth of the volume
}

TEST_CASE("a guide that does not pay gives way to the very run of its rival" *
          doctest::test_suite("slow")) {
    const jf::network<float> map = random_decoder({4, 400, 600}, "tanh");
    const testing::temporary_folder top;
    std::ostringstream notices;
    jf::sample_options options{
        .folder = top / "run", .warmup = 50, .steps = 5, .threads = 1, .resume = true};
    options.monitor.notices = &notices;
    options.observer = [](const jf::sampler_state& state) { return state.step == 49; };
    CHECK(jf::sample_manifold(map, options).summary.move == "guided");

    jf::checkpoint stored = jf::load_checkpoint(top / "run/checkpoint.safetensors");
    jf::detail::walk_adaptation(&stored.state.tuning(0, jf::detail::guided_step::walk))
        .guided.note(stored.state.walkers, stored.state, {}, 1e6); // a step of great cost
    jf::save_checkpoint(top / "run/checkpoint.safetensors", stored);
    options.observer = {};
    const auto found = jf::sample_manifold(map, options);
    CAPTURE(notices.str());
    CHECK(notices.str().find("does not pay") != std::string::npos);
    CHECK(jf::sample_manifold(map, options).chain.points() == found.chain.points());
    options.folder = top / "rival";
    options.move = "hamiltonian";
    const auto rival = jf::sample_manifold(map, options);
    CHECK(found.summary.move == rival.summary.move);
    CHECK(found.chain.points() == rival.chain.points());
}

TEST_CASE("a guided run resumes bit for bit, in and after its warm-up" *
          doctest::test_suite("slow")) {
    const testing::temporary_folder top;
    const jf::network<float> map = random_decoder({4, 150, 500}, "relu");
    jf::sample_options options{.walkers = 26, .temperatures = 2, .warmup = 40, .steps = 10};
    options.monitor.notices = nullptr;
    const auto whole = jf::sample_manifold(map, options);
    options.folder = top / "run";
    options.resume = true;
    for (const jf::Index last : {3, 14, 35, 40, 44}) {
        options.threads = 1 + last % 3;
        options.observer = [=](const jf::sampler_state& state) { return state.step == last; };
        CHECK(jf::sample_manifold(map, options).chain.state.step == last);
    }
    options.observer = {};
    const auto pieces = jf::sample_manifold(map, options);
    CHECK(pieces.chain.points() == whole.chain.points());
    CHECK(pieces.summary.move == "guided");
}

TEST_CASE("a costly unbounded decoder gets guided pivots, which resume bit for bit" *
          doctest::test_suite("slow")) {
    const testing::temporary_folder top;
    const jf::network<float> map = random_decoder({8, 24, 1000, 800}, "sigmoid");
    jf::sample_options options{.walkers = 8, .warmup = 40, .steps = 10};
    options.region = jf::unbounded(8);
    options.monitor.notices = nullptr;
    const auto whole = jf::sample_manifold(map, options);
    CHECK(whole.summary.move == "pivot(guided)");
    options.folder = top / "run";
    options.resume = true;
    for (const jf::Index last : {3, 25, 44}) {
        options.threads = 1 + last % 3;
        options.observer = [=](const jf::sampler_state& state) { return state.step == last; };
        CHECK(jf::sample_manifold(map, options).chain.state.step == last);
    }
    options.observer = {};
    CHECK(jf::sample_manifold(map, options).chain.points() == whole.chain.points());
}

TEST_CASE("a move that does not suit the decoder is named") {
    jf::sample_options options{.move = "hamiltonian", .walkers = 4, .warmup = 0, .steps = 2};
    options.monitor.notices = nullptr;
    CHECK(jf::sample_manifold(random_decoder({3, 9, 9}, "tanh"), options).summary.warnings.empty());
    const auto run = jf::sample_manifold(random_decoder({3, 19, 9}, "relu"), options);
    REQUIRE(run.summary.warnings.size() == 1);
    CHECK(run.summary.warnings[0].find("may stall") != std::string::npos);
    options.move = "guided";
    CHECK_REFUSED(jf::sample_manifold(testing::linear_map{jf::matrix::Identity(3, 3)}, options),
                  "needs a network or a graph");
}
