#include <jeffreys/model/network.hpp>

#include "support/networks.hpp"
#include "support/testing.hpp"

TEST_CASE("a network's derivatives match finite differences at every layer") {
    jf::random_stream random(1);
    for (const auto name : testing::every_activation()) {
        CAPTURE(name);
        const jf::network<double> whole(testing::random_layers({3, 9, 5, 17}, {name}, random));
        const jf::vector point = random.normals(3, 1);
        const jf::vector direction = random.normals(3, 1);
        for (jf::Index count = 1; count <= whole.layer_count(); ++count) {
            const auto part = whole.first_layers(count);
            const auto [output, jacobian] = part.linearize(point);
            CHECK(output == part.output(point));
            for (jf::Index i = 0; i < 3; ++i) {
                const jf::vector step = 1e-6 * jf::vector::Unit(3, i);
                const jf::vector change = part.output(point + step) - part.output(point - step);
                CHECK((jacobian.col(i) - change / 2e-6).norm() < 1e-7);
            }
            const jf::matrix turn = part.linearize(point + 1e-6 * direction).jacobian -
                                    part.linearize(point - 1e-6 * direction).jacobian;
            CHECK((part.second_derivative(point, direction) - turn.lazyProduct(direction) / 2e-6)
                      .norm() < 1e-7);
        }
    }
}

TEST_CASE("a batch of outputs agrees with single ones, far out too") {
    jf::random_stream random(2);
    const auto map =
        jf::network<double>(testing::random_layers({4, 30, 11}, {"tanh", "sigmoid"}, random))
            .cast<float>();
    jf::matrix points = random.normals(7, 4);
    points.bottomRows(3) *= 1e6;
    const jf::matrix outputs = map.outputs(points);
    for (jf::Index i = 0; i < points.rows(); ++i) {
        CHECK((outputs.row(i).transpose() - map.output(points.row(i))).norm() < 1e-6);
    }
}

TEST_CASE("a network names the layer that does not fit") {
    jf::random_stream random(3);
    const auto good = testing::random_layers({3, 5, 4}, {"relu", "tanh"}, random);
    const jf::network<double> map(good);
    CHECK_FALSE(map.smooth());
    CHECK_REFUSED(map.first_layers(3), "give 1 to 2");
    CHECK_REFUSED(map.output(jf::vector::Zero(4)), "the decoder takes 3");
    CHECK_REFUSED(jf::network<double>(decltype(good){}), "no layers");

    auto layers = good;
    layers[1].weight.transposeInPlace();
    CHECK_REFUSED(jf::network(layers), "layer 1 has a weight of 5 by 4 and a bias of size 4");
    CHECK_REFUSED(jf::network(std::vector{good[1], good[0]}), "layer 1 takes 3 inputs");
    layers = good;
    layers[1].bias[2] = jf::detail::not_a_number;
    CHECK_REFUSED(jf::network(layers), "layer 1 holds a NaN");
    layers[1].bias[2] = 1e300;
    CHECK_REFUSED(jf::network(layers).cast<float>(), "an infinity");
}
