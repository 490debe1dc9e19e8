#include <jeffreys/core/box.hpp>
#include <jeffreys/run/sample_density.hpp>
#include <jeffreys/run/stepped_run.hpp>
#include <jeffreys/run/stored_chain.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>

#include "support/samplers.hpp"

#include <numbers>

namespace any_density_tests {

/// A normal whose blobs are its point.
struct echoing_normal {
    static jf::Index blob_size() { return 3; }

    static void values(const jf::matrix_view& points, jf::vector_ref out) {
        out = -points.rowwise().squaredNorm() / 2;
    }

    static void values_and_blobs(const jf::matrix_view& points, jf::vector_ref out,
                                 jf::matrix_ref blobs) {
        values(points, out);
        blobs = points;
    }
};

TEST_CASE("a density is sampled from one point, even on the wall of its region" *
          doctest::test_suite("slow")) {
    jf::sample_options options{.warmup = 200, .steps = 600, .seed = 1};
    options.region = jf::box(3, 0, jf::infinity);
    options.start = jf::matrix(jf::matrix::Zero(1, 3));
    options.monitor.notices = nullptr;
    const jf::manifold_run run = jf::sample_density(echoing_normal{}, options);
    CHECK(run.summary.move == "de");
    const jf::matrix sums = run.chain.points().rowwise().sum();
    const jf::estimate mean =
        jf::mean_estimate(sums.reshaped<Eigen::RowMajor>(600, run.chain.walkers()));
    CHECK_AGREES(mean, 3 * std::sqrt(2 / std::numbers::pi));
    CHECK_DIFFERS(mean, 3);

    options.rank = 2;
    CHECK_REFUSED(jf::sample_density(echoing_normal{}, options), "are for decoders");
}

TEST_CASE("a stepped run goes on after an exception, and from its folder, as if unbroken") {
    const testing::temporary_folder top;
    const echoing_normal density;
    jf::stepped_options options{.walkers = 8, .dimension = 3, .temperatures = 2, .seed = 4};
    options.files = {.resume = true, .notices = nullptr};
    jf::Index kept = 0;
    const auto count = [&](const jf::sampler_state& /*state*/) { ++kept; };
    const auto burn_in = [](jf::stepped_run& run) {
        run.place(testing::normals(8, 3));
        run.skip(5);
        run.forget();
    };
    jf::stepped_run whole(density, jf::stretch_move{}, options);
    burn_in(whole);
    whole.advance(12, 3, count);

    options.folder = top / "run";
    kept = 0;
    {
        jf::stepped_run first(density, jf::stretch_move{}, options);
        burn_in(first);
        const auto keep = [&](const jf::sampler_state& state) { kept = state.kept_steps(); };
        first.advance(2, 3, keep);
        CHECK_THROWS_AS(first.advance(9, 3,
                                      [&](const jf::sampler_state& state) {
                                          keep(state);
                                          if (kept == 4) {
                                              throw jf::interrupted();
                                          }
                                      }),
                        jf::interrupted);
        first.save();
    }
    options.seed.reset();
    jf::stepped_run second(density, jf::stretch_move{}, options);
    REQUIRE(second.state().kept_steps() == 4);
    second.advance(8, 3, count);
    second.save();
    CHECK(second.state().walkers.points == whole.state().walkers.points);
    const jf::stored_chain stored(top / "run");
    CHECK(stored.read_blobs(0, 12) == stored.read_steps(0, 12));
    CHECK_REFUSED(second.forget(), "--overwrite");
}

TEST_CASE("a fatal error stops a run that rejects failures") {
    const auto doomed = [](const jf::vector& x) {
        return x[0] < 1 ? -x.squaredNorm() : throw jf::fatal_error("the licence has expired");
    };
    jf::sample_options options{.failures = jf::on_failure::reject};
    options.start = jf::matrix(jf::matrix::Zero(1, 3));
    CHECK_THROWS_AS(jf::sample_density(doomed, options), jf::fatal_error);
}

} // namespace any_density_tests
