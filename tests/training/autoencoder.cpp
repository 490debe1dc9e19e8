#include <jeffreys/training/autoencoder.hpp>

#include "support/testing.hpp"

#include <cmath>
#include <string>
#include <vector>

namespace {

using exact_layers = std::vector<jf::dense_layer<double>>;

/// The loss by its definition, through the network class.
double defined_loss(const exact_layers& layers, const jf::matrix& inputs,
                    const jf::matrix& targets) {
    const jf::matrix outputs = jf::network<double>(layers).outputs(inputs);
    const auto y = outputs.array();
    const auto t = targets.array();
    const double sum = layers.back().function.type == jf::activation::kind::sigmoid
                           ? -(t * y.log() + (1 - t) * (1 - y).log()).sum()
                           : (y - t).square().sum() / 2;
    return sum / static_cast<double>(inputs.rows());
}

/// The largest gap between back-propagation and central differences.
double gradient_gap(exact_layers layers, bool tied) {
    jf::random_stream random(2);
    const jf::matrix inputs = random.normals(3, layers.front().weight.cols());
    const jf::matrix targets = random.normals(3, layers.back().bias.size()).array().sin().square();
    jf::detail::backpropagation<double> passes;
    passes.forward(layers, inputs, jf::serial_executor{});
    auto gradient = passes.backward(layers, targets, jf::serial_executor{});
    if (tied) {
        jf::detail::tie_gradient(gradient);
    }
    double gap = 0;
    const auto compare = [&](double& value, double slope) {
        constexpr double step = 1e-6;
        const double saved = value;
        double difference = 0;
        for (const double sign : {1, -1}) {
            value = saved + sign * step;
            if (tied) {
                layers[1].weight = layers[0].weight.transpose();
            }
            difference += sign * defined_loss(layers, inputs, targets);
        }
        value = saved;
        gap = std::max(gap, std::abs(difference / (2 * step) - slope));
    };
    for (std::size_t k = 0; k < layers.size(); ++k) {
        for (jf::Index i = 0; i < layers[k].weight.size() && !(tied && k == 1); ++i) {
            compare(layers[k].weight.data()[i], gradient[k].weight.data()[i]);
        }
        for (jf::Index i = 0; i < layers[k].bias.size(); ++i) {
            compare(layers[k].bias[i], gradient[k].bias[i]);
        }
    }
    return gap;
}

jf::dense_layer<double> drawn_layer(jf::Index inputs, jf::Index units, const char* function) {
    jf::random_stream random(static_cast<std::uint64_t>(inputs));
    return {random.normals(units, inputs) / std::sqrt(inputs), random.normals(units, 1),
            jf::parse_activation(function)};
}

/// Bumps at random places: a bent curve, which no linear code of two numbers can follow.
jf::matrix bump_curves(jf::Index count, std::uint64_t seed) {
    jf::random_stream random(seed);
    jf::matrix curves(count, 24);
    for (auto curve : curves.rowwise()) {
        curve =
            (-((jf::vector::LinSpaced(24, 0, 1).array() - random.uniform()) / 0.15).square()).exp();
    }
    return curves;
}

jf::autoencoder_options bump_options() {
    return {.sizes = {40, 2},
            .pretraining = {.epochs = 10, .corruption = 0.25, .rate = 1e-2, .batch_size = 20},
            .fine_tuning = {.epochs = 60, .rate = 3e-2, .batch_size = 20}};
}

} // namespace

TEST_CASE("back-propagation agrees with finite differences") {
    for (const char* last : {"sigmoid", "linear", "softplus"}) {
        CAPTURE(last);
        CHECK(gradient_gap({drawn_layer(4, 35, "tanh"), drawn_layer(35, 3, "sigmoid"),
                            drawn_layer(3, 5, "leaky_relu"), drawn_layer(5, 18, last)},
                           false) < 1e-7);
    }
    exact_layers pair{drawn_layer(6, 20, "sigmoid"), drawn_layer(20, 6, "sigmoid")};
    pair[1].weight = pair[0].weight.transpose();
    CHECK(gradient_gap(pair, true) < 1e-7);
}

TEST_CASE("the optimizers take their textbook steps") {
    const auto after_two_steps = [](jf::optimizer method) {
        const auto constant = [](float value) {
            return std::vector<jf::dense_layer<float>>{
                {jf::matrix_of<float>::Constant(20, 3, value),
                 jf::vector_of<float>::Constant(20, value),
                 {}}};
        };
        auto layers = constant(0);
        jf::detail::descent descent(method, layers);
        descent.step(layers, constant(2), 0.1, jf::serial_executor{});
        descent.step(layers, constant(-1), 0.1, jf::serial_executor{});
        CHECK(layers[0].weight.isConstant(layers[0].bias[19]));
        return layers[0].bias[0];
    };
    CHECK(after_two_steps(jf::optimizer::sgd) == doctest::Approx(-0.1 * 2 - 0.1 * (0.9 * 2 - 1)));
    const double mean = (0.9 * 0.1 * 2 - 0.1) / (1 - 0.9 * 0.9);
    const double square = (0.999 * 0.001 * 4 + 0.001) / (1 - 0.999 * 0.999);
    CHECK(after_two_steps(jf::optimizer::adam) ==
          doctest::Approx(-0.1 - 0.1 * mean / std::sqrt(square)));
}

TEST_CASE("an autoencoder learns a curve, with either optimizer") {
    const jf::matrix validation = bump_curves(100, 2);
    const double variance =
        (validation.rowwise() - validation.colwise().mean()).squaredNorm() / 100;
    auto options = bump_options();
    for (const auto method : {jf::optimizer::adam, jf::optimizer::sgd}) {
        options.pretraining.method = options.fine_tuning.method = method;
        const auto trained =
            jf::train_autoencoder(bump_curves(400, 1), validation, options, jf::openmp_executor(1));
        const jf::matrix outputs = trained.decoder.outputs(trained.encoder.outputs(validation));
        CHECK(trained.validation_error ==
              doctest::Approx((outputs - validation).squaredNorm() / 100));
        CHECK(trained.validation_error < variance / 20); // two principal axes leave a third
    }
}

TEST_CASE("a seed gives the same weights on any number of threads") {
    auto options = bump_options();
    options.pretraining.epochs = options.fine_tuning.epochs = 2;
    const auto weights = [&](jf::Index threads) {
        const auto trained = jf::train_autoencoder(bump_curves(90, 1), jf::matrix(), options,
                                                   jf::openmp_executor(threads));
        CHECK(std::isnan(trained.validation_error));
        return trained.decoder.layers().back().weight;
    };
    const auto serial = weights(1);
    CHECK(weights(0) == serial);
    options.seed = 2;
    CHECK(weights(0) != serial);
}

TEST_CASE("bad training input is refused") {
    const jf::matrix data = bump_curves(10, 1);
    auto options = bump_options();
    const auto train = [&](const jf::matrix& examples, const jf::matrix& validation = {}) {
        return jf::train_autoencoder(examples, validation, options, jf::openmp_executor(1));
    };
    CHECK_REFUSED(train({}), "no examples");
    CHECK_REFUSED(train(data * 255), "rescale");
    CHECK_REFUSED(train(data * jf::infinity), "NaN or an infinity");
    CHECK_REFUSED(train(data, data.leftCols(3)), "must agree");
    options.output = options.hidden = options.code = {};
    options.pretraining = {.epochs = 50, .method = jf::optimizer::sgd, .rate = 100};
    CHECK_REFUSED(train(data), "lower the learning rate");
    options.sizes = {40, 0};
    CHECK_REFUSED(train(data), "0 units");
    options.sizes = {jf::Index{1} << 60};
    CHECK_REFUSED(train(data), "2^26");
}
