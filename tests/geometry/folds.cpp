#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/point_set.hpp>
#include <jeffreys/geometry/folds.hpp>

#include "support/plain_map.hpp"
#include "support/testing.hpp"

#include <cmath>
#include <numbers>

namespace fold_tests {

using testing::allowed_sigmas;
using testing::plain_map;
using testing::sigmas;

/// Each map below keeps volume, so draws from the region are samples of its density.
jf::manifold_folds folds_of(const plain_map& map, const jf::any_region& area, jf::Index threads = 1,
                            jf::Index counting = 20'000) {
    const jf::point_set samples = testing::draws_from(area, 4000);
    return jf::find_folds(map, area, samples, jf::principal_widths(map, samples),
                          {.screening = 160, .counting = counting}, jf::openmp_executor(threads));
}

plain_map creased(double unit) {
    return {3, 3, [unit](const jf::vector& x) {
                return jf::vector{{3 * std::abs(x[0]) / unit, x[1], x[2] / 3}};
            }};
}

TEST_CASE("a sheet that is folded over in part has its overlap, and its volume and widths without" *
          doctest::test_suite("slow")) {
    // Of x in (-1, 3), a half has a twin, and a quarter is left over. Then 3 |x| is even on (0, 9).
    for (const double unit : {1.0, 1e-9}) {
        const jf::box area(jf::vector{{-unit, -1, -1}}, jf::vector{{3 * unit, 1, 1}});
        const jf::manifold_folds found = folds_of(creased(unit), area, 1, 40'000);
        CHECK(sigmas(found.overlap_share, 0.5) < allowed_sigmas);
        CHECK(sigmas(found.distinct_share, 0.75) < allowed_sigmas);
        CHECK(sigmas(found.distinct_share, 1) > allowed_sigmas);
        REQUIRE(found.widths.size() == 3);
        const jf::vector right = jf::vector{{9, 2, 2.0 / 3}} / std::sqrt(12);
        for (jf::Index i = 0; i < 3; ++i) {
            CHECK(sigmas({found.widths[i], found.width_errors[i]}, right[i]) < allowed_sigmas);
        }
        CHECK(found.example(0, 0) / unit ==
              doctest::Approx(-found.example(1, 0) / unit).epsilon(0.01));
        CHECK(jf::describe_folds(found).starts_with("the manifold is folded"));
    }
}

TEST_CASE("weighting out repeats changes a width as it should, on any number of threads" *
          doctest::test_suite("slow")) {
    // Five sheets cover (0, 1), and one goes on to 2.
    const plain_map pleats{3, 3, [](const jf::vector& x) {
                               const double pleat = std::abs(std::remainder(x[0], 2));
                               return jf::vector{{3 * (x[0] > 0 ? x[0] : pleat), x[1], x[2] / 3}};
                           }};
    const jf::box area(jf::vector{{-4, -1, -1}}, jf::vector{{2, 1, 1}});
    const jf::manifold_folds found = folds_of(pleats, area, 1, 60'000);
    const jf::estimate width{found.widths[0], found.width_errors[0]};
    CHECK(sigmas(found.overlap_share, 5.0 / 6) < allowed_sigmas);
    CHECK(sigmas(found.distinct_share, 1.0 / 3) < allowed_sigmas);
    CHECK(sigmas(width, std::sqrt(3)) < allowed_sigmas);
    CHECK(sigmas(width, 3 * std::sqrt(1.0 / 12 + 5.0 / 36)) > allowed_sigmas); // with repeats
    CHECK(folds_of(pleats, area, 3, 2000).widths == folds_of(pleats, area, 1, 2000).widths);
}

TEST_CASE("a smooth map that winds three times round a cylinder repeats every output") {
    const plain_map wound{3, 4, [](const jf::vector& x) {
                              return jf::vector{{std::cos(x[0]), std::sin(x[0]), x[1], x[2]}};
                          }};
    const auto turns = [](double count) {
        return jf::box(jf::vector::Zero(3), jf::vector{{2 * std::numbers::pi * count, 1, 1}});
    };
    const jf::manifold_folds found = folds_of(wound, turns(3), 1, 8000);
    CHECK(found.overlap_share.value == 1);
    CHECK(sigmas(found.distinct_share, 1.0 / 3) < allowed_sigmas);
    CHECK(folds_of(wound, turns(0.99)).example.size() == 0); // the twins lie outside the region
}

TEST_CASE("one folded coordinate among twenty is found by the least search that a run makes") {
    const plain_map map{20, 20, [](jf::vector x) {
                            x[7] = std::abs(x[7]);
                            return x;
                        }};
    const jf::any_region area = jf::ball(20, 1);
    const jf::point_set samples = testing::draws_from(area, 200);
    const jf::manifold_folds found = jf::find_folds(
        map, area, samples, jf::principal_widths(map, samples), {.screening = 24, .counting = 800});
    CHECK(found.overlap_share.value > 0.8);
}

TEST_CASE("neither a thin direction nor layers that lie close are a fold") {
    const plain_map thin{3, 4, [](const jf::vector& x) {
                             return jf::vector{{x[0], x[0] * x[0], x[1], 1e-5 * x[2]}};
                         }};
    const plain_map coil{3, 5, [](const jf::vector& x) {
                             return jf::vector{
                                 {std::cos(20 * x[0]), std::sin(20 * x[0]), x[0] / 30, x[1], x[2]}};
                         }};
    for (const plain_map& map : {thin, coil}) {
        const jf::manifold_folds found = folds_of(map, jf::box(3, -1, 1));
        CHECK(found.overlap_share.value == 0);
        CHECK(found.example.size() == 0);
        CHECK(jf::describe_folds(found).empty());
    }
}

} // namespace fold_tests
