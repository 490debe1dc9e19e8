#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/report/manifold_folder.hpp>
#include <jeffreys/sampling/stop_at_ess.hpp>

#include "support/samplers.hpp"
#include "support/shapes.hpp"

#include <cmath>

TEST_CASE("a manifold's run stops at its target only on the verdict of its summary" *
          doctest::test_suite("slow")) {
    // This move redraws the direction of a point, so the coordinates look independent at once. But
    // it seldom changes the radius, on which a manifold is judged too.
    struct turning_move {
        static double propose(const jf::vector_view& point, const jf::partners& /*others*/,
                              jf::random_stream& random, jf::vector_ref proposal) {
            const double radius =
                random.uniform() < 0.03 ? std::cbrt(random.uniform()) : point.norm();
            proposal = radius * random.normals(3, 1).normalized();
            return 0;
        }
    };
    const jf::any_decoder flat = testing::linear_map{jf::matrix::Identity(3, 3)};
    const jf::any_region region = jf::ball(3, 1);
    auto sampler = jf::sampler(jf::jeffreys_density(flat, region), turning_move{}, {.seed = 1});
    const jf::matrix start = jf::draw_start(region, 16, 1);
    const jf::run_plan plan{.warmup = 0, .steps = 100'000};

    const testing::temporary_folder top;
    const auto summary = jf::manifold_to_folder(
        top / "run", sampler, start, plan, {.folder = {.notices = nullptr}}, jf::stop_at_ess(500));
    CHECK(summary.stopped_by == jf::stop_reason::target_ess);
    CHECK(summary.diagnosis.converged);
    CHECK(summary.diagnosis.min_ess >= 500);

    const jf::chain by_coordinates = sampler.run(start, plan, jf::stop_at_ess(500));
    CHECK(by_coordinates.stopped_by == jf::stop_reason::target_ess);
    CHECK_FALSE(jf::diagnose_manifold(flat, region, by_coordinates,
                                      jf::principal_widths(flat, by_coordinates))
                    .converged);
}
