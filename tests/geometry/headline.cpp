#include <jeffreys/geometry/headline.hpp>
#include <jeffreys/geometry/shape.hpp>

#include "support/plain_map.hpp"
#include "support/testing.hpp"

#include <cmath>
#include <numbers>

namespace headline_tests {

using enum jf::shape_kind;
using std::numbers::pi;
using testing::plain_map;

struct judged : jf::manifold_headline {
    jf::manifold_widths widths;
};

/// Each map below has a constant volume, so draws from the region are samples of its density.
judged judge(const plain_map& map, const jf::any_region& area, jf::Index pairs = 32) {
    const jf::point_set samples = testing::draws_from(area, 2000);
    const jf::manifold_widths widths = jf::principal_widths(map, samples);
    return {jf::judge_shape(map, area, samples, widths, {.pairs = pairs, .shortened = 6}), widths};
}

plain_map stretched(jf::Index dimension, double ratio) {
    return {dimension, dimension, [=](jf::vector x) {
                for (jf::Index i = 0; i < dimension; ++i) {
                    x[i] *= std::pow(ratio, -i);
                }
                return x;
            }};
}

TEST_CASE("flat shapes are told apart by their widths") {
    for (const judged& found :
         {judge(stretched(3, 1.1), jf::ball(3, 1)), judge(stretched(30, 1), jf::box(30, 0, 1))}) {
        CHECK(found.kind == hyperball);
        CHECK(found.sentence.starts_with("This manifold is a hyperball: "));
        CHECK(found.variance_outside < 1e-9);
        CHECK(found.detour.value == doctest::Approx(1));
        CHECK(std::abs(found.log_fullness) < 0.5);
    }
    CHECK(judge(stretched(4, 3), jf::box(4, -1, 1)).kind == hyper_ribbon);
    CHECK(judge(stretched(3, 2), jf::box(3, -1, 1)).kind == none);
    CHECK(judge(stretched(1, 1), jf::box(1, -1, 1)).kind == curve);
}

TEST_CASE("a rank below the manifold's dimension does not make a ball a curled sheet" *
          doctest::test_suite("slow")) {
    const jf::any_region area = jf::ball(10, 1);
    const jf::point_set samples = testing::draws_from(area, 2000);
    const auto with_rank = [&](const plain_map& map, jf::Index rank) {
        return jf::judge_shape(map, area, samples, jf::principal_widths(map, samples),
                               {.rank = rank});
    };
    for (const jf::Index rank : {1, 2}) {
        const jf::manifold_headline found = with_rank(stretched(10, 1), rank);
        CHECK(found.kind == none);
        CHECK(found.sentence.c_str() == doctest::Contains("more dimensions than the rank"));
    }
    const plain_map coil{10, 3, [](const jf::vector& x) {
                             return jf::vector{{std::cos(9 * x[0]), std::sin(9 * x[0]), x[0]}};
                         }};
    CHECK(with_rank(coil, 1).kind == curve);
}

TEST_CASE("a ball is a ball in coordinates that swirl, where straight lines go a long way round" *
          doctest::test_suite("slow")) {
    const plain_map swirled{3, 3, [](const jf::vector& x) {
                                const double turn = 6 * x.head(2).squaredNorm();
                                return jf::vector{{std::cos(turn) * x[0] - std::sin(turn) * x[1],
                                                   std::sin(turn) * x[0] + std::cos(turn) * x[1],
                                                   x[2]}};
                            }};
    const jf::any_region area = jf::ball(3, 1);
    const judged found = judge(swirled, area);
    CHECK(found.kind == hyperball);
    CHECK(found.detour.value < 1.1);
    const auto by_lines = jf::judge_shape(swirled, area, testing::draws_from(area, 2000),
                                          found.widths, {.shortened = 0});
    CHECK(by_lines.detour.value > 1.5);
    CHECK(by_lines.kind == none); // a bound does not show a curl
}

TEST_CASE("curled sheets whose widths are those of a ball") {
    const plain_map roll{
        3, 3, [](const jf::vector& x) { // it keeps its radius's square, so its volume
            const double radius = std::sqrt(x[0] + x[1]);
            return jf::vector{{radius * std::cos(x[0]), radius * std::sin(x[0]), x[2]}};
        }};
    const judged rolled = judge(roll, jf::box(jf::vector{{3, 0, -4}}, jf::vector{{22, 3, 4}}));
    CHECK(rolled.variance_outside < 1e-9);
    CHECK(rolled.detour.value > 2);

    const plain_map waves{3, 18,
                          [](const jf::vector& x) { // each coordinate goes round three circles
                              jf::vector y(18);
                              for (jf::Index i = 0; i < 9; ++i) {
                                  const double angle = static_cast<double>(1 + i % 3) * x[i / 3];
                                  y.segment(2 * i, 2) << std::cos(angle), std::sin(angle);
                              }
                              return y;
                          }};
    const judged crumpled = judge(waves, jf::box(3, 0, 2 * pi), 0);
    CHECK(crumpled.variance_outside == doctest::Approx(15.0 / 18).epsilon(0.03));
    CHECK(crumpled.sentence.find("ball") == std::string::npos);
    CHECK(jf::describe_shape(crumpled.widths, 3).starts_with("This manifold is bent"));

    const plain_map band{3, 4, [](const jf::vector& x) { // a thin strip, bent into most of a ring
                             return jf::vector{{std::cos(x[0]), std::sin(x[0]), x[1], 1e-3 * x[2]}};
                         }};
    const judged ring = judge(band, jf::box(jf::vector{{0, -1, -1}}, jf::vector{{5, 1, 1}}));
    CHECK(ring.variance_outside < 1e-3);
    CHECK(ring.detour.value < 1.5);

    for (const judged& found : {rolled, crumpled, ring}) {
        CHECK(jf::classify_shape(found.widths, 3) == jf::manifold_shape::hyperball);
        CHECK(found.kind == curled_sheet);
        CHECK(found.sentence.starts_with("This manifold is a curled sheet of 3 dimensions"));
    }
}

TEST_CASE("a sphere is none of them") {
    const plain_map sphere{2, 3, [](const jf::vector& x) { // Archimedes' map
                               const double radius = std::sqrt(1 - x[1] * x[1]);
                               return jf::vector{
                                   {radius * std::cos(x[0]), radius * std::sin(x[0]), x[1]}};
                           }};
    const jf::any_region area = jf::box(jf::vector{{-pi, -0.999}}, jf::vector{{pi, 0.999}});
    const judged found = judge(sphere, area);
    CHECK(found.kind == none);
    CHECK(found.variance_outside == doctest::Approx(1.0 / 3).epsilon(0.05));
    CHECK(found.sentence.starts_with("This manifold has no simple shape"));
}

TEST_CASE("the detour of an arc is its known one") {
    // Along half a circle, the mean gap is pi / 3 and the mean chord 8 (pi - 2) / pi^2.
    const plain_map arc{
        1, 2, [](const jf::vector& x) { return jf::vector{{std::cos(x[0]), std::sin(x[0])}}; }};
    const jf::estimate detour = judge(arc, jf::box(1, 0, pi), 1000).detour;
    CHECK(testing::sigmas(detour, pi * pi * pi / 24 / (pi - 2)) < testing::allowed_sigmas);
    CHECK(testing::sigmas(detour, 1) > testing::allowed_sigmas);
}

} // namespace headline_tests
