#include <jeffreys/density/slope_guide.hpp>

#include "support/graphs.hpp"
#include "support/networks.hpp"
#include "support/testing.hpp"

#include <cmath>

namespace {

template <jf::kernel_decoder Decoder>
jf::guide_data volumes_of(const Decoder& map, jf::Index count, std::uint64_t seed) {
    jf::guide_data data{jf::random_stream(seed).normals(count, map.input_size()), jf::vector(count),
                        jf::vector::Ones(count)};
    map.volume_kernel().values(data.points, data.values);
    return data;
}

jf::vector guesses_of(jf::slope_guide guide, const jf::matrix& points) {
    jf::vector found(points.rows());
    guide.values(points, found);
    return found;
}

/// With random weights on every feature, and soft steps of sharpness 1.
void check_derivatives(const jf::detail::slope_kernel& kernel, const jf::slope_guide& family) {
    const jf::Index size = kernel.blocks.back().end;
    jf::vector numbers = jf::vector::Ones(2 * size);
    numbers.head(size) = jf::random_stream(4).normals(size, 1);
    jf::slope_guide guide = family.with(numbers);
    const jf::matrix points = jf::random_stream(5).normals(21, kernel.dimension);
    jf::vector values(points.rows());
    jf::matrix gradients(points.rows(), points.cols());
    guide.values_and_gradients(points, values, gradients);
    CHECK(guesses_of(guide, points) == values);
    CHECK(guesses_of(guide, points.bottomRows(2)) == values.tail(2));

    // A long difference may cross a kink, and a short one rounds in float. The best of three
    // counts.
    Eigen::ArrayXd errors = Eigen::ArrayXd::Constant(points.rows(), jf::infinity);
    for (const double step : {4e-3, 1e-3, 2.5e-4}) {
        const jf::matrix along = step * jf::random_stream(6).normals(points.rows(), points.cols());
        const jf::vector changes =
            (guesses_of(guide, points + along) - guesses_of(guide, points - along)) / 2;
        const jf::vector expected = gradients.cwiseProduct(along).rowwise().sum();
        errors = errors.min((changes - expected).cwiseQuotient(expected).array().abs());
    }
    CHECK((errors < 0.01).count() > 4 * errors.size() / 5);
}

} // namespace

TEST_CASE("a slope guide's gradient is that of its value, for every activation and operation") {
    for (const auto& [name, recipe] : testing::graph_recipes()) {
        CAPTURE(name);
        const jf::graph map = testing::graph_from(recipe, 3);
        check_derivatives(passes_of(map).slopes(), jf::slope_guide(map));
    }
    for (const std::string_view name : testing::every_activation()) {
        CAPTURE(name);
        const jf::graph map = testing::graph_from(
            [&](testing::graph_sketch& s, const jf::detail::traced& z) {
                const auto x = s.build.apply(s.dense(z, {13}), jf::parse_activation(name));
                return s.then(s.dense(x, {9}), jf::activation::kind::tanh);
            },
            4);
        check_derivatives(passes_of(map).slopes(), jf::slope_guide(map));
    }
}

TEST_CASE("a fitted slope guide explains the log volume at new points" *
          doctest::test_suite("slow")) {
    const auto check = [](const auto& map) {
        const jf::slope_guide family(map);
        jf::guide_data data = volumes_of(map, 1500, 1);
        const jf::guide_data fresh = volumes_of(map, 300, 2);
        const auto spread = [](const jf::vector& x) {
            return (x.array() - x.mean()).matrix().norm();
        };
        const auto left_over = [&](const jf::vector& numbers) {
            return spread(guesses_of(family.with(numbers), fresh.points) - fresh.values) /
                   spread(fresh.values);
        };
        const jf::vector numbers = family.fit(data, jf::serial_executor{});
        CHECK(left_over(numbers) < 0.6);
        CHECK(family.fit(data, jf::openmp_executor(3)) == numbers);
        data.values.reverseInPlace();
        CHECK(left_over(family.fit(data, jf::serial_executor{})) > 0.9);
    };
    jf::random_stream random(1);
    for (const char* hidden : {"sigmoid", "relu"}) {
        CAPTURE(hidden);
        const jf::network<double> map(
            testing::random_layers({6, 40, 300}, {hidden, "sigmoid"}, random));
        check(map);
        check(map.cast<float>());
    }
    check(testing::graph_from(testing::graph_recipes().at("upsampling and instance normalisation"),
                              5));
}

TEST_CASE("a slope guide is flat without slopes or data, and refuses what is not its own") {
    jf::random_stream random(1);
    const jf::network<double> linear(testing::random_layers({3, 5}, {"linear"}, random));
    const jf::network<double> bent(testing::random_layers({3, 5}, {"tanh"}, random));
    const jf::serial_executor alone;
    jf::guide_data data = volumes_of(bent, 20, 1);
    CHECK(jf::slope_guide(linear).fit(data, alone).size() == 0);
    CHECK(jf::slope_guide(bent).fit(volumes_of(bent, 2, 1), alone).size() == 0);
    CHECK(guesses_of(jf::slope_guide(bent), data.points).isZero());
    CHECK_REFUSED(jf::slope_guide(bent).with(jf::vector::Ones(3)), "another decoder");
    data.values[3] = -jf::infinity;
    CHECK_REFUSED(jf::slope_guide(bent).fit(data, alone), "finite value");
}
