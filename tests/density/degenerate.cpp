#include <jeffreys/core/box.hpp>
#include <jeffreys/density/check_volume.hpp>
#include <jeffreys/density/svd_log_volume.hpp>

#include "support/evaluation.hpp"
#include "support/networks.hpp"
#include "support/testing.hpp"

#include <cmath>
#include <vector>

namespace {

using layer_list = std::vector<jf::dense_layer<double>>;

// The log volumes of the SVD path and of both kernels, a column each.
jf::matrix by_every_path(const layer_list& layers, const jf::matrix& points) {
    const jf::network map(layers);
    const auto precise = testing::evaluate(map.volume_kernel(), points);
    const auto single = testing::evaluate(map.cast<float>().volume_kernel(), points);
    CHECK(precise.gradients.allFinite());
    CHECK(single.gradients.allFinite());
    jf::matrix values(points.rows(), 3);
    for (jf::Index i = 0; i < points.rows(); ++i) {
        values.row(i) << jf::svd_log_volume(map, points.row(i)), precise.values[i],
            single.values[i];
    }
    return values;
}

// Small whole numbers, whose sums and products are exact.
jf::matrix whole_numbers(jf::Index rows, jf::Index columns, jf::random_stream& random) {
    return (3 * random.normals(rows, columns)).array().round();
}

} // namespace

TEST_CASE("a rank-deficient Jacobian gives -inf by every path") {
    jf::random_stream random(1);
    for (const jf::Index d : {2, 3, 10, 30}) {
        CAPTURE(d);
        jf::matrix points = random.normals(12, d);
        points.bottomRows(4) *= 1000;
        const auto vanishes = [&](const layer_list& layers) {
            return (by_every_path(layers, points).array() == -jf::infinity).all();
        };
        const auto sound = testing::random_layers({d, 3 * d, 4 * d, 5 * d}, {"tanh"}, random);
        CHECK(by_every_path(sound, points).allFinite());

        CHECK(vanishes(testing::random_layers({d, d - 1, 5 * d}, {"tanh"}, random)));
        CHECK(vanishes(testing::random_layers({d, 3 * d, d - 1, 5 * d}, {"tanh"}, random)));

        auto layers = sound; // a repeated column, and a zero one
        layers[0].weight.col(d - 1) = layers[0].weight.col(0);
        CHECK(vanishes(layers));
        layers[0].weight.col(0).setZero();
        CHECK(vanishes(layers));

        for (std::size_t k = 0; k < sound.size(); ++k) { // a weight of low rank
            CAPTURE(k);
            layers = sound;
            jf::matrix& weight = layers[k].weight;
            weight = whole_numbers(weight.rows(), d - 1, random)
                         .lazyProduct(whole_numbers(d - 1, weight.cols(), random)) /
                     256;
            CHECK(vanishes(layers));
        }

        layers = sound; // all but d - 1 ReLUs dead
        layers[1].function = jf::parse_activation("relu");
        layers[1].bias.tail(3 * d + 1).setConstant(-100);
        CHECK(vanishes(layers));
    }
}

TEST_CASE("two units that cancel leave -inf, not their rounding error") {
    jf::random_stream random(2);
    auto layers = testing::random_layers({1, 3, 8, 9}, {"sigmoid"}, random);
    layers[0].weight(2, 0) = layers[0].weight(1, 0);
    layers[0].bias[2] = layers[0].bias[1];
    layers[1].weight.col(0).setZero();
    layers[1].weight.col(2) = -layers[1].weight.col(1);
    CHECK((by_every_path(layers, random.normals(20, 1)).array() == -jf::infinity).all());
}

TEST_CASE("a tiny volume keeps its value by every path") {
    // Square layers, so that the log volume is a sum of log determinants and log slopes.
    jf::matrix mixing(3, 3);
    mixing << 2, 1, 0, 1, 3, 1, 0, 1, 4; // determinant 18
    const jf::dense_layer<double> linear{mixing, jf::vector::Zero(3), {}};
    const jf::dense_layer<double> squash{jf::matrix::Identity(3, 3), jf::vector::Zero(3),
                                         jf::parse_activation("sigmoid")};
    for (const double radius : {1.0, 30.0, 1e3, 1e6, 1e100}) {
        CAPTURE(radius);
        const jf::matrix point = radius * Eigen::RowVector3d(0.5, -1, 0.75);
        const Eigen::Array3d z = mixing.lazyProduct(point.transpose()).array().abs();
        const double truth = 2 * std::log(18) - (z + 2 * (-z).exp().log1p()).sum();
        const jf::matrix found = by_every_path({linear, squash, linear}, point);
        CHECK((found.array() - truth).abs().maxCoeff() < 1e-5 * std::abs(truth));
    }

    jf::random_stream random(3);
    const auto plain = testing::random_layers({3, 12, 14, 20}, {"tanh", "tanh", "linear"}, random);
    const jf::matrix origin = jf::matrix::Zero(1, 3);
    auto scaled = plain;
    scaled[0].weight.col(1) *= 0x1p-100;
    scaled[2].weight *= 0x1p-90;
    const jf::matrix change = by_every_path(scaled, origin) - by_every_path(plain, origin);
    CHECK((change.array() + 370 * std::log(2)).abs().maxCoeff() < 1e-3);
}

TEST_CASE("no finite point gives NaN") {
    jf::random_stream random(4);
    for (const auto name : testing::every_activation()) {
        CAPTURE(name);
        const auto layers =
            testing::random_layers({3, 20, 20, 20}, {name, name, "sigmoid"}, random);
        for (const double radius : {1e6, 1e20, 1e39, 1e160, 1.7e308}) {
            CAPTURE(radius);
            const jf::matrix points = radius * random.normals(6, 3).array().tanh();
            CHECK((by_every_path(layers, points).array() < jf::infinity).all());
        }
    }
}

TEST_CASE("a manifold that cannot be sampled is explained") {
    jf::random_stream random(5);
    const jf::matrix points = random.normals(5, 3);
    const jf::box cube(3, -1, 1);
    const auto check = [&](const layer_list& layers, const jf::box& area) {
        jf::check_volume(jf::network(layers), area, points);
    };
    const auto make = [&](const std::vector<jf::Index>& sizes, const char* hidden,
                          const char* last) {
        return testing::random_layers(sizes, {hidden, last}, random);
    };
    CHECK_REFUSED(check(make({3, 9, 2}, "tanh", "tanh"), cube),
                  "fewer outputs (2) than inputs (3)");
    CHECK_REFUSED(jf::network(make({3, 9, 2}, "tanh", "tanh")).volume_kernel(), "fewer outputs");
    CHECK_REFUSED(check(make({3, 2, 9}, "tanh", "tanh"), cube), "hidden layer 1 has 2 units");

    auto layers = make({3, 20, 9}, "relu", "linear");
    CHECK_NOTHROW(check(layers, cube));
    CHECK_REFUSED(check(layers, jf::unbounded(3)), "infinite volume");
    CHECK_NOTHROW(check(make({3, 20, 9}, "tanh", "linear"), jf::unbounded(3)));
    CHECK_NOTHROW(check(make({3, 20, 9}, "relu", "sigmoid"), jf::unbounded(3)));

    layers[0].bias.setConstant(-100);
    CHECK_REFUSED(check(layers, cube),
                  "dead ReLUs: at the first, only 0 of the 20 units of layer 1");
    layers[0].bias.setConstant(100);
    layers[0].weight.col(2).setZero();
    CHECK_REFUSED(check(layers, cube), "never changes the output");
}
