#include <jeffreys/model/function_decoders.hpp>
#include <jeffreys/model/output_noise.hpp>
#include <jeffreys/report/prepare_report.hpp>
#include <jeffreys/run/run_summary.hpp>
#include <jeffreys/run/sample_manifold.hpp>

#include "support/networks.hpp"
#include "support/samplers.hpp"
#include "support/shapes.hpp"

#include <cmath>
#include <fstream>

namespace {

jf::network<float> small_decoder() {
    jf::random_stream random(1);
    return jf::network<double>(testing::random_layers({3, 6, 8}, {"tanh", "sigmoid"}, random))
        .cast<float>();
}

jf::sample_options short_run(const std::filesystem::path& folder = {}) {
    return {.folder = folder,
            .walkers = 8,
            .warmup = 10,
            .steps = 16,
            .seed = 1,
            .threads = 1,
            .monitor = {.notices = nullptr}};
}

} // namespace

TEST_CASE("a manifold's run is the same in memory and in a folder, whose JSON is its summary" *
          doctest::test_suite("slow")) {
    const testing::temporary_folder top;
    const jf::manifold_run kept = jf::sample_manifold(small_decoder(), short_run());
    const jf::manifold_run stored = jf::sample_manifold(small_decoder(), short_run(top / "run"));
    CHECK(kept.chain.points().rows() == 16 * 8);
    CHECK(kept.chain.points() == stored.chain.points());
    CHECK(kept.summary.widths == stored.summary.widths);
    CHECK(kept.summary.mean_log_volume.value == doctest::Approx(kept.chain.log_prob().mean()));
    CHECK(kept.summary.move.starts_with("hamiltonian"));
    CHECK(kept.summary.region_description == "the ball of radius 3.36821");
    CHECK(std::isnan(kept.summary.radius_ratio));

    const auto written = nlohmann::json::parse(std::ifstream(top / "run/summary.json"));
    CHECK(written["width_ratio"] == stored.summary.width_ratio.value);
    CHECK(written["min_ess"] == stored.summary.verdict.min_ess);
    CHECK(written["reasons"] == stored.summary.verdict.reasons);
    CHECK(written["steps"] == 16);
    CHECK(jf::load_model(top / "run/model.safetensors").decoder.layer(1).weight ==
          small_decoder().layer(1).weight);
}

TEST_CASE("a decoder without gradients is sampled to its exact widths, and can be reported" *
          doctest::test_suite("slow")) {
    const testing::temporary_folder top;
    const jf::vector sides{{4, 2, 1}};
    const testing::linear_map stretch{sides.asDiagonal()};
    const auto run = jf::sample_manifold(
        stretch,
        {.folder = top / "run", .region = jf::box(3, 0, 1), .monitor = {.notices = nullptr}});
    CHECK(run.summary.move == "de");
    CHECK(run.summary.verdict.converged);
    for (jf::Index i = 0; i < 3; ++i) {
        const jf::estimate width{run.summary.widths[i], run.summary.width_errors[i]};
        CHECK_AGREES(width, sides[i] / std::sqrt(12));
        CHECK_DIFFERS(width, sides[i] / std::sqrt(10));
    }
    CHECK_REFUSED(jf::prepare_report(top / "run", {.slices = true}), "holds no network");
    CHECK_REFUSED(
        jf::prepare_report(top / "run", {.decoder = testing::linear_map{2 * stretch.weight}}),
        "another decoder");
    jf::prepare_report(top / "run", {.decoder = stretch, .geodesics = true});
    CHECK(jf::read_npy(top / "run/geometry/geodesic_widths.npy").values.isApprox(sides, 1e-3));
}

TEST_CASE("a resume keeps the choices that its run began with, where the options leave them open" *
          doctest::test_suite("slow")) {
    const testing::temporary_folder top;
    for (const char* move : {"stretch", "hamiltonian"}) {
        jf::sample_options options = short_run(top / move);
        options.move = move;
        options.target_acceptance = 0.8;
        options.observer = [](const jf::sampler_state& state) { return state.step == 4; };
        CHECK(jf::sample_manifold(small_decoder(), options).summary.stopped_by ==
              jf::stop_reason::observer);
        const auto resumed =
            jf::sample_manifold(small_decoder(), {.folder = top / move,
                                                  .steps = 16,
                                                  .seed = 1,
                                                  .resume = true,
                                                  .monitor = {.notices = nullptr}});
        options.folder.clear();
        options.observer = nullptr;
        CHECK(resumed.chain.points() ==
              jf::sample_manifold(small_decoder(), options).chain.points());
    }
}

TEST_CASE("data in a matrix give codes, a region and a radius ratio") {
    const jf::matrix codes = (0.1 * testing::normals(20, 3)).array() + 0.5;
    jf::sample_options options = short_run();
    options.data = small_decoder().outputs(codes);
    const auto run = jf::sample_manifold(small_decoder(), options);
    CHECK((run.chain.points().array() - 0.5).abs().maxCoeff() < 0.5);
    CHECK(run.summary.radius_ratio > 0);
    CHECK(run.summary.warnings.empty());
}

TEST_CASE("options that cannot be met are refused by name") {
    const auto refused = [](const jf::sample_options& options, const char* words) {
        CHECK_REFUSED(jf::sample_manifold(small_decoder(), options), words);
    };
    refused({.move = "nuts"}, "no move 'nuts'");
    refused({.region = jf::box(2, 0, 1)}, "the region has 2 dimensions");
    refused({.region = "cube:1"}, "ball:RADIUS");
    refused({.start = jf::matrix(jf::matrix::Zero(8, 2))}, "takes 3 inputs");
    refused({.walkers = 0}, "0 walkers");
    refused({.resume = true}, "needs the run's folder");
}

TEST_CASE("a resume with other data is refused, also where they do not set the region" *
          doctest::test_suite("slow")) {
    const testing::temporary_folder top;
    jf::sample_options options = short_run(top / "run");
    options.region = jf::box(3, -1, 1);
    options.data = small_decoder().outputs(0.1 * testing::normals(20, 3, 1));
    jf::sample_manifold(small_decoder(), options);
    options.resume = true;
    CHECK(jf::sample_manifold(small_decoder(), options).chain.steps() == 16);
    options.data = small_decoder().outputs(0.1 * testing::normals(20, 3, 2));
    CHECK_REFUSED(jf::sample_manifold(small_decoder(), options), "the start was");
}

TEST_CASE("a network with Bernoulli noise is sampled as a network") {
    const testing::temporary_folder top;
    jf::sample_options options = short_run(top / "run");
    options.region = jf::unbounded(3);
    CHECK(jf::sample_manifold(jf::bernoulli_decoder(small_decoder()), options)
              .summary.move.starts_with("pivot"));
    options.resume = true;
    CHECK_REFUSED(jf::sample_manifold(small_decoder(), options), "the model was");
}

TEST_CASE("a run in memory that fails hands over its chain") {
    jf::sample_options options = short_run();
    options.region = jf::box(3, 0, 1);
    const auto broken = std::make_shared<bool>(false);
    options.observer = [&](const jf::sampler_state& state) {
        *broken = state.kept_steps() == 5;
        return false;
    };
    const jf::finite_difference_decoder fragile(3, 3, [=](const jf::vector& x, jf::vector& y) {
        if (!*broken) {
            y = x;
        }
    });
    try {
        jf::sample_manifold(fragile, options);
        FAIL("the run went on");
    } catch (const jf::density_error& failure) {
        CHECK(failure.chain_so_far->steps() == 5);
    }
}

TEST_CASE("a function of lower rank is refused with its spectrum, and sampled with its rank" *
          doctest::test_suite("slow")) {
    const jf::finite_difference_decoder sheet(3, 4, [](const jf::vector& x, jf::vector& y) {
        y << x[0], x[2], x[0] * x[2], std::sin(x[0]);
    });
    const testing::temporary_folder top;
    jf::sample_options options = short_run(top / "run");
    CHECK_REFUSED(jf::sample_manifold(sheet, options), "median rank of 2 of 3");
    options.rank = 2;
    const jf::manifold_run run = jf::sample_manifold(sheet, options);
    CHECK(run.summary.widths.size() == 2);
    CHECK(run.summary.noise_floor_share == 0);
    CHECK(jf::prepare_report(top / "run", {.decoder = sheet}) == jf::stop_reason::steps);
}

TEST_CASE(
    "a run that began in the whole ellipsoid of its codes resumes in it, though new ones cut it" *
    doctest::test_suite("slow")) {
    const testing::temporary_folder top;
    const jf::model given{small_decoder(), {}, jf::random_stream(2).normals(200, 3).cwiseMax(0)};
    CHECK(jf::sample_manifold(given, short_run())
              .summary.region_description.ends_with("cut to the box [0, inf]^3"));

    jf::sample_options options = short_run(top / "run");
    options.region = jf::any_region(jf::ellipsoid_holding(given.codes, 0.99));
    const std::string whole = jf::sample_manifold(given, options).summary.region_description;
    options.region = {};
    options.resume = true;
    options.steps = 20;
    CHECK(jf::sample_manifold(given, options).summary.region_description == whole);
}
