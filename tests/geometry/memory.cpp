#include <jeffreys/core/point_set.hpp>
#include <jeffreys/geometry/convergence.hpp>
#include <jeffreys/geometry/coordinate_use.hpp>
#include <jeffreys/geometry/depth.hpp>
#include <jeffreys/geometry/eigen_images.hpp>
#include <jeffreys/geometry/slices.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/model/fit_code.hpp>

#include <support/allocations.hpp>
#include <support/shapes.hpp>
#include <support/testing.hpp>

TEST_CASE("among 100,003 outputs, no measurement holds a row for each sample" *
          doctest::test_suite("slow") * doctest::skip(!testing::measures_heap)) {
    constexpr jf::Index outputs = 100'003; // not whole packs
    jf::random_stream random(1);
    jf::matrix axes = random.normals(2, outputs);
    jf::detail::orthonormalise_rows(axes, random);
    const testing::linear_map map{axes.transpose()};
    const jf::matrix points = random.normals(150, 2);
    const jf::point_set samples(points);
    const auto rows_held = [](const auto& action) {
        return testing::peak_bytes_in(action) / (outputs * sizeof(double));
    };

    // The map keeps distances, so each result is that of the points themselves.
    const testing::linear_map same{jf::matrix::Identity(2, 2)};
    const jf::manifold_widths expected = jf::principal_widths(same, samples);
    jf::manifold_widths found;
    CHECK(rows_held([&] { found = jf::principal_widths(map, samples); }) < 56);
    CHECK(found.widths.isApprox(expected.widths, 1e-10));

    const jf::matrix few = points.topRows(3);
    const jf::matrix targets = jf::decode(map, few);
    CHECK(rows_held([&] {
              CHECK(jf::radius_ratio(map, found, points) == doctest::Approx(1));
              CHECK(jf::detail::principal_components(
                        [&](const jf::matrix_view& x) { return jf::decode(map, x); }, found, points,
                        jf::serial_executor{})
                        .cwiseAbs()
                        .isApprox(expected.project(points).cwiseAbs(), 1e-6));
              CHECK(jf::measure_coordinate_use(map, points)
                        .effect.isApprox(jf::measure_coordinate_use(same, points).effect));
              CHECK(jf::depths(map, samples, found, 0.9 * targets) ==
                    jf::depths(same, samples, expected, 0.9 * few));
              CHECK(jf::fit_codes(map, targets, points.bottomRows(100), jf::unbounded(2))
                        .isApprox(few, 1e-6));
          }) < 24);

    // A slice's widest pair is that of a search through all pairs.
    double widest = 0;
    for (const auto& one : points.rowwise()) {
        widest = std::max(widest, (points.rowwise() - one).rowwise().norm().maxCoeff());
    }
    CHECK(rows_held([&] {
              const auto slices = jf::slice_manifold(map, jf::unbounded(2), samples, {.count = 1});
              CHECK(slices[0].width == doctest::Approx(widest).epsilon(1e-10));
          }) < 64);

    jf::matrix all;
    CHECK(rows_held([&] { all = jf::decode(map, points); }) >= 149); // the control
    CHECK(rows_held([&] { jf::eigen_images(all.topRows(60), 2); }) < 56);
}
