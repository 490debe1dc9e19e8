#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/model/output_noise.hpp>

#include "support/networks.hpp"
#include "support/testing.hpp"

#include <cmath>

TEST_CASE("coin flips from a network have their exact volume and gradient at any logit") {
    // Three independent coins, each adding log sqrt(p (1 - p)) = -log(2 cosh(z / 2)).
    const jf::matrix_of<float> same = jf::matrix_of<float>::Identity(3, 3);
    const jf::vector_of<float> none = jf::vector_of<float>::Zero(3);
    const jf::network<float> net({{same, none, {}}, {same, none, {jf::activation::kind::sigmoid}}});
    const jf::bernoulli_decoder coins(net);
    const jf::bernoulli_decoder held{jf::any_decoder(net)};
    const jf::jeffreys_density density(coins);
    for (const double logit : {0.3, 20.0, 38.0, -200.0, 900.0}) {
        CAPTURE(logit);
        const jf::vector point{{logit, -1, 2}};
        const double truth = -(2 * (point.array() / 2).cosh()).log().sum();
        jf::vector gradient(3);
        CHECK(density.value_and_gradient(point, gradient) == doctest::Approx(truth).epsilon(1e-5));
        CHECK((gradient.array() + (point.array() / 2).tanh() / 2).abs().maxCoeff() < 1e-4);
        CHECK(jf::svd_log_volume(coins, point) == doctest::Approx(truth).epsilon(1e-12));
        CHECK(jf::svd_log_volume(held, point) == jf::svd_log_volume(coins, point));
        CHECK(coins.output(point)[0] ==
              doctest::Approx(2 * std::atan(std::exp(logit / 2))).epsilon(1e-13));
    }
}

TEST_CASE("a network's coin flips agree with the chain rule, whatever its last function") {
    jf::random_stream random(1);
    const jf::network<double> net(testing::random_layers({3, 9, 14}, {"tanh", "sigmoid"}, random));
    const jf::bernoulli_decoder fast(net);
    const jf::bernoulli_decoder general(jf::weighted_decoder(net, jf::vector::Ones(14)));
    const jf::vector point = random.normals(3, 1);
    CHECK(fast.outputs(point.transpose()).isApprox(general.outputs(point.transpose())));
    CHECK(fast.linearize(point).jacobian.isApprox(general.linearize(point).jacobian));
    CHECK(fast.second_derivative(point, point).isApprox(general.second_derivative(point, point)));
    CHECK(jf::jeffreys_density(fast)(point) == doctest::Approx(jf::svd_log_volume(general, point)));
    CHECK(jf::jeffreys_density(fast)(point) != doctest::Approx(jf::svd_log_volume(net, point)));

    const jf::bernoulli_decoder linear(
        jf::network<double>({{jf::matrix::Ones(1, 1), jf::vector::Zero(1), {}}}));
    CHECK(jf::jeffreys_density(linear)(jf::vector{{0.1}}) == doctest::Approx(-std::log(0.09) / 2));
}
