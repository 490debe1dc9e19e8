#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/point_set.hpp>
#include <jeffreys/geometry/coordinate_use.hpp>
#include <jeffreys/geometry/depth.hpp>
#include <jeffreys/geometry/geodesic.hpp>
#include <jeffreys/geometry/slices.hpp>
#include <jeffreys/geometry/spectra.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/model/fit_code.hpp>

#include <support/shapes.hpp>
#include <support/testing.hpp>

#include <chrono>
#include <functional>
#include <vector>

namespace {

/// A plane, in whose first evaluation a signal turns out to be overdue.
struct signalled_plane {
    testing::linear_map plane;
    int* calls;

    jf::Index input_size() const { return plane.input_size(); }
    jf::Index output_size() const { return plane.output_size(); }
    jf::vector second_derivative(const jf::vector_view& point, const jf::vector_view& along) const {
        return plane.second_derivative(point, along);
    }

    void count() const {
        ++*calls;
        const auto earlier = jf::detail::signal_clock::now() - std::chrono::seconds(1);
        jf::detail::signal_time = earlier.time_since_epoch().count();
    }
    jf::vector output(const jf::vector_view& point) const {
        count();
        return plane.output(point);
    }
    jf::linearization linearize(const jf::vector_view& point) const {
        count();
        return plane.linearize(point);
    }
};

} // namespace

TEST_CASE("no measurement evaluates the decoder again once a signal is overdue") {
    const testing::linear_map plane{jf::random_stream(1).normals(5, 2)};
    int calls = 0;
    const signalled_plane map{plane, &calls};
    const jf::matrix points = jf::random_stream(2).normals(300, 2);
    const jf::point_set samples(points);
    const jf::manifold_widths widths = jf::principal_widths(plane, samples);
    const jf::matrix targets = jf::decode(plane, points);
    const jf::box area(2, -9, 9);
    const jf::vector start = jf::vector::Ones(2);
    const std::vector<std::function<void()>> measurements{
        [&] { jf::decode(map, points); },
        [&] { jf::principal_widths(map, samples); },
        [&] { jf::depths(map, samples, widths, targets); },
        [&] { jf::measure_coordinate_use(map, points); },
        [&] { jf::metric_spectra(map, samples); },
        [&] { jf::fit_code(map, jf::vector(targets.row(0)), start); },
        [&] { jf::fit_codes(map, targets, points, area); },
        [&] { jf::trace_geodesic(map, area, start, start); },
        [&] { jf::slice_manifold(map, area, samples, {.count = 1}); }};
    for (const auto& measure : measurements) {
        CAPTURE(&measure - measurements.data());
        CHECK_NOTHROW(measure()); // outside a job, signals are the program's own affair
        calls = 0;
        jf::detail::signal_time = 0;
        const jf::detail::interruption_scope as_in_a_job(true);
        CHECK_THROWS_AS(measure(), jf::interrupted);
        CHECK(calls == 1);
    }
    jf::detail::signal_time = 0;
}
