#include <jeffreys/core/ellipsoid.hpp>
#include <jeffreys/core/point_set.hpp>
#include <jeffreys/geometry/coordinate_use.hpp>
#include <jeffreys/geometry/corners.hpp>
#include <jeffreys/geometry/depth.hpp>
#include <jeffreys/geometry/eigen_images.hpp>
#include <jeffreys/geometry/hyperball.hpp>
#include <jeffreys/geometry/layers.hpp>
#include <jeffreys/geometry/shape.hpp>
#include <jeffreys/geometry/spectra.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/sampling/start.hpp>

#include <support/shapes.hpp>
#include <support/testing.hpp>

#include <cmath>
#include <set>
#include <vector>

namespace {

testing::linear_map stretching(const jf::vector& factors) { return {factors.asDiagonal()}; }

jf::point_set uniform_ball(jf::Index dimension, jf::Index count, std::uint64_t seed) {
    return jf::point_set(jf::draw_start(jf::ball(dimension, 1), count, seed));
}

jf::dense_layer<float> layer_of(const jf::matrix& weight, const char* activation) {
    return {weight.cast<float>(), jf::vector_of<float>::Zero(weight.rows()),
            jf::parse_activation(activation)};
}

} // namespace

TEST_CASE("depth in a uniform ball is the share of the cap beyond the point" *
          doctest::test_suite("slow")) {
    constexpr jf::Index count = 40'000;
    const auto map = stretching(jf::vector::Ones(5));
    const auto samples = uniform_ball(5, count, 1);
    auto widths = jf::principal_widths(map, samples);
    widths.mean.setZero();
    const jf::vector radii{{0.0, 0.1, 0.5, 0.8, 1.0}};
    const jf::vector found = jf::depths(map, samples, widths, jf::matrix(radii.asDiagonal()));
    for (jf::Index i = 1; i < 4; ++i) {
        const double truth = std::exp(jf::log_cap_share(5, 1 - radii[i]));
        const jf::estimate depth{found[i], std::sqrt(truth * (1 - truth) / count)};
        CHECK(testing::sigmas(depth, truth) < testing::allowed_sigmas);
        CHECK(testing::sigmas(depth, std::exp(jf::log_cap_share(3, 1 - radii[i]))) >
              testing::allowed_sigmas);
    }
    CHECK(found[0] == 0.5);
    CHECK(found[4] == 0);
    CHECK_REFUSED(jf::depths(map, samples, widths, jf::matrix::Zero(1, 4)), "5 outputs, not 4");
}

TEST_CASE("each layer of a linear network has its own widths and radius ratio") {
    const jf::vector factors{{4.0, 2.0, 1.0}};
    const jf::network<float> map(
        {layer_of(factors.asDiagonal(), "linear"), layer_of(factors.asDiagonal(), "linear")});
    const jf::point_set samples(jf::corners(jf::box(3, -1, 1)));
    const auto views = jf::layer_views(map);
    const auto widths = jf::layer_widths(map, samples);
    REQUIRE(widths.size() == 3);
    CHECK(views[1].name == "hidden layer 1");
    CHECK(widths[0].widths.isApprox(std::sqrt(8.0 / 7) * jf::vector::Ones(3)));
    CHECK(widths[1].ranges.isApprox(2 * factors));
    CHECK(widths[2].ranges.isApprox(2 * factors.cwiseAbs2()));
    const jf::matrix code{{0, 0, 1}};
    CHECK(jf::radius_ratio(views[1].map, widths[1], code) == doctest::Approx(factors.norm()));
    CHECK(jf::metric_spectra(map, samples, 5).isApprox(jf::matrix{{256, 16, 1}}.replicate(5, 1)));
}

TEST_CASE("corners are all there when few, all different when many, and exact far out") {
    for (const jf::Index dimension : {10, 14, 70}) {
        const jf::matrix points = jf::corners(jf::unbounded(dimension));
        std::set<std::vector<double>> different;
        for (const auto row : points.rowwise()) {
            different.emplace(row.begin(), row.end());
        }
        CHECK(different.size() == (dimension == 10 ? 1024 : 10'000));
        CHECK((points.array().abs() == 1e6).all());
    }
    // At (1e6, 1e6) the weights cancel, and the bias is less than a float could add to them.
    auto layer = layer_of(jf::matrix{{64, -64}}, "sigmoid");
    layer.bias[0] = 0.5;
    const jf::matrix outputs =
        jf::decode(jf::network<float>({layer}), jf::corners(jf::unbounded(2)));
    const double middle = 1 / (1 + std::exp(-0.5));
    CHECK(outputs.isApprox(jf::vector{{middle, 1, 0, middle}}, 1e-6));
}

TEST_CASE("eigen-images are the singular vectors of the uncentred data, signed and scaled") {
    const jf::matrix data{{-3, -4, 0, 0}, {-3, -4, 0, 0}, {0, 0, 0, -2}};
    CHECK(jf::eigen_images(data, 2).isApprox(std::sqrt(54.0 / 3) *
                                             jf::matrix{{0.6, 0.8, 0, 0}, {0, 0, 0, 1}}));
    CHECK(jf::eigen_images(data).rows() == 3);
}

TEST_CASE("a coordinate is unused if the codes do not vary in it, or the decoder ignores it") {
    jf::matrix codes = jf::corners(jf::box(4, -1, 1));
    codes.col(1) *= 1e-3;
    const auto use = jf::measure_coordinate_use(stretching(jf::vector{{2, 1, 0.5, 1e-3}}), codes);
    CHECK(use.spread.isApprox(jf::vector{{1, 1e-3, 1, 1}}));
    CHECK(use.effect.isApprox(jf::vector{{2, 1e-3, 0.5, 1e-3}}));
    CHECK(use.unused == std::vector<jf::Index>{1, 3});
}

TEST_CASE("a shape is judged by its ratio and by how far that compounds") {
    const auto shape_of = [](jf::Index dimension, double ratio) {
        const auto last = static_cast<double>(dimension - 1);
        jf::manifold_widths widths;
        widths.widths =
            (-std::log(ratio) * jf::vector::LinSpaced(dimension, 0, last)).array().exp();
        widths.ratio = {ratio, 0};
        return jf::describe_shape(widths, dimension);
    };
    CHECK(shape_of(10, 1.137).starts_with(
        "This manifold is a hyperball: on average each width is 1.14 times"));
    CHECK(shape_of(4, 3).starts_with("This manifold is a hyper-ribbon"));
    CHECK(shape_of(30, 1.137).starts_with("This manifold lies between"));
    CHECK(shape_of(60, 1.137).starts_with("This manifold is a hyper-ribbon"));
    CHECK(shape_of(1, 1).starts_with("This manifold is a curve"));
}
