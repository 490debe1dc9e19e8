#include <jeffreys/core/point_set.hpp>
#include <jeffreys/geometry/detail/section_outputs.hpp>
#include <jeffreys/geometry/slices.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/model/function_decoders.hpp>

#include <support/shapes.hpp>
#include <support/testing.hpp>

#include <cmath>
#include <numbers>

namespace {

/// Half a tube by angle, height and squared radius, in which its Jeffreys density is uniform.
const auto& bent_sheet() {
    static const jf::finite_difference_decoder map(3, 3, [](const jf::vector& x, jf::vector& y) {
        y << std::sqrt(x[2]) * std::cos(x[0]), std::sqrt(x[2]) * std::sin(x[0]), x[1];
    });
    return map;
}

jf::box sheet_region() {
    return {jf::vector{{0, 0, 1}}, jf::vector{{std::numbers::pi, 1, 1.02 * 1.02}}};
}

jf::point_set sheet_samples() { return jf::point_set(jf::draw_start(sheet_region(), 4000, 1)); }

} // namespace

TEST_CASE("slices find the thin direction of a bent sheet, which its principal widths hide" *
          doctest::test_suite("slow")) {
    CHECK(jf::principal_widths(bent_sheet(), sheet_samples()).ranges.minCoeff() > 0.9);

    // A slab this thin holds too few of the samples to start from.
    const auto slices =
        jf::slice_manifold(bent_sheet(), sheet_region(), sheet_samples(), {.thickness = 0.005});
    REQUIRE(slices.size() == 3);
    CHECK(slices[0].width == doctest::Approx(std::hypot(2.04, 1)).epsilon(0.03));
    CHECK(slices[1].width > 1);
    CHECK(std::abs(slices[2].width - 0.02) < 0.002);
    CHECK(std::abs(slices[2].direction[1]) > 0.99);
    for (std::size_t k = 0; k < 2; ++k) {
        CHECK(std::abs(slices[k].direction.dot(slices[2].direction)) < 1e-10);
        const jf::vector offsets =
            jf::decode(bent_sheet(), slices[2].points).lazyProduct(slices[k].direction);
        CHECK((offsets.array() - slices[k].cut).abs().maxCoeff() <= 0.0025 * slices[k].width);
    }
}

TEST_CASE("the densest cut of a cone is at its base, and the midpoint cut is half as wide") {
    const jf::finite_difference_decoder cone(2, 2, [](const jf::vector& x, jf::vector& y) {
        y << 20 * std::sqrt(x[0]), std::sqrt(x[0]) * x[1];
    });
    const jf::box area(jf::vector{{1e-4, -0.5}}, jf::vector{{1, 0.5}});
    const jf::point_set samples(jf::draw_start(area, 20'000, 2));
    const auto across = [&](jf::slice_cut cut) {
        return jf::slice_manifold(cone, area, samples, {.cut = cut, .points = 5000})[1].width;
    };
    CHECK(std::abs(across(jf::slice_cut::midpoint) - 0.55) < 0.05);
    CHECK(across(jf::slice_cut::densest) > 0.9);
}

TEST_CASE("the longest chord is that of a search through all pairs") {
    // On a sphere no pair can be left out, and in a cloud most can.
    const testing::linear_map same{jf::matrix::Identity(5, 5)};
    const jf::matrix cloud = jf::random_stream(3).normals(400, 5);
    const jf::serial_executor alone;
    for (const jf::matrix& points : {cloud, jf::matrix(cloud.rowwise().normalized())}) {
        const jf::matrix seen = points.rightCols(4);
        double longest = 0;
        for (const auto& one : seen.rowwise()) {
            longest = std::max(longest, (seen.rowwise() - one).rowwise().norm().maxCoeff());
        }
        const jf::vector chord = jf::detail::section_outputs(same, points, alone)
                                     .longest_chord(jf::matrix::Identity(1, 5));
        CHECK(chord.norm() == doctest::Approx(longest).epsilon(1e-12));
        CHECK(chord[0] == 0);
    }
}

TEST_CASE("slices refuse what they cannot do") {
    const auto slice_with = [](const jf::point_set& samples, const jf::slice_options& options) {
        return jf::slice_manifold(bent_sheet(), sheet_region(), samples, options);
    };
    CHECK_REFUSED(slice_with(sheet_samples(), {.count = 4}), "give 1 to 3");
    CHECK_REFUSED(slice_with(sheet_samples(), {.thickness = 0}), "above 0");
    CHECK_REFUSED(slice_with(jf::point_set(sheet_samples().read_steps(0, 5)), {}),
                  "24 different samples");
}
