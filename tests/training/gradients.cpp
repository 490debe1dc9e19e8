#include <jeffreys/model/network.hpp>
#include <jeffreys/training/detail/backpropagation.hpp>
#include <jeffreys/training/detail/optimizer.hpp>
#include <jeffreys/training/detail/tied_pair.hpp>

#include "support/testing.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace {

using exact_layers = jf::detail::layer_list<double>;

/// The loss by its definition, through the network class. A mask scales a layer's outputs.
double defined_loss(const exact_layers& layers, jf::matrix outputs, const jf::matrix& targets,
                    const std::vector<jf::matrix>& masks = {}) {
    for (std::size_t k = 0; k < layers.size(); ++k) {
        outputs = jf::network<double>({layers[k]}).outputs(outputs);
        if (k < masks.size() && masks[k].size() > 0) {
            outputs.array() *= masks[k].array();
        }
    }
    const auto y = outputs.array();
    const auto t = targets.array();
    const double sum = layers.back().function.type == jf::activation::kind::sigmoid
                           ? -(t * y.log() + (1 - t) * (1 - y).log()).sum()
                           : (y - t).square().sum() / 2;
    return sum / static_cast<double>(targets.rows());
}

/// The largest gap between a gradient and the central differences of a loss.
double gradient_gap(exact_layers layers, const exact_layers& gradient,
                    const std::function<double(const exact_layers&)>& loss) {
    double gap = 0;
    const auto compare = [&](double& value, double slope) {
        constexpr double step = 1e-6;
        const double saved = value;
        value = saved + step;
        const double higher = loss(layers);
        value = saved - step;
        gap = std::max(gap, std::abs((higher - loss(layers)) / (2 * step) - slope));
        value = saved;
    };
    for (std::size_t k = 0; k < layers.size(); ++k) {
        for (jf::Index i = 0; i < layers[k].weight.size(); ++i) {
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

jf::matrix drawn_shares(jf::Index columns) {
    return jf::random_stream(2).normals(3, columns).array().sin().square();
}

} // namespace

TEST_CASE("back-propagation agrees with finite differences, with and without dropout") {
    for (const char* last : {"sigmoid", "linear", "softplus"}) {
        CAPTURE(last);
        const exact_layers layers{drawn_layer(4, 35, "tanh"), drawn_layer(35, 3, "sigmoid"),
                                  drawn_layer(3, 5, "leaky_relu"), drawn_layer(5, 18, last)};
        const jf::matrix inputs = jf::random_stream(1).normals(3, 4);
        const jf::matrix targets = drawn_shares(18);
        jf::detail::backpropagation<double> passes;
        for (const bool dropout : {false, true}) {
            if (dropout) {
                passes.masks[0] = 2 * drawn_shares(35).array().round();
            }
            passes.forward(layers, inputs, jf::serial_executor{});
            CHECK(gradient_gap(layers, passes.backward(layers, targets, jf::serial_executor{}),
                               [&](const exact_layers& some) {
                                   return defined_loss(some, inputs, targets, passes.masks);
                               }) < 1e-7);
        }
    }
}

TEST_CASE("the gradient of a tied pair agrees with finite differences") {
    for (const char* up : {"sigmoid", "linear"}) {
        for (const char* down : {"sigmoid", "tanh"}) {
            exact_layers pair{drawn_layer(6, 20, up), drawn_layer(0, 6, down)};
            pair[0].weight /= 3; // saturated outputs would leave log(1 - y) to rounding
            const jf::matrix noisy = jf::random_stream(1).normals(3, 6);
            const jf::matrix clean = drawn_shares(6);
            jf::detail::tied_passes<double> passes;
            CHECK(gradient_gap(pair, passes.denoising(pair, noisy, clean, jf::serial_executor{}),
                               [&](const exact_layers& some) {
                                   return defined_loss(jf::detail::untied(some), noisy, clean);
                               }) < 1e-7);
        }
    }
}

TEST_CASE("the optimizers take their textbook steps, and penalties spare the biases") {
    const auto constant = [](float value) {
        return jf::detail::layer_list<>{{jf::matrix_of<float>::Constant(20, 150, value),
                                         jf::vector_of<float>::Constant(20, value),
                                         {}}};
    };
    const auto after_two_steps = [&](jf::optimizer method) {
        jf::detail::descent descent{constant(0)};
        descent.step(constant(2), {.method = method}, {1, 0.1}, jf::serial_executor{});
        descent.step(constant(-1), {.method = method}, {2, 0.1}, jf::serial_executor{});
        CHECK(descent.layers[0].weight.isConstant(descent.layers[0].bias[19]));
        return descent.layers[0].bias[0];
    };
    CHECK(after_two_steps(jf::optimizer::sgd) == doctest::Approx(-0.1 * 2 - 0.1 * (0.9 * 2 - 1)));
    const double mean = (0.9 * 0.1 * 2 - 0.1) / (1 - 0.9 * 0.9);
    const double square = (0.999 * 0.001 * 4 + 0.001) / (1 - 0.999 * 0.999);
    CHECK(after_two_steps(jf::optimizer::adam) ==
          doctest::Approx(-0.1 - 0.1 * mean / std::sqrt(square)));

    for (const float start : {-8.F, 0.F, 1e-3F}) {
        jf::detail::descent descent{constant(start)};
        descent.step(constant(0), {.method = jf::optimizer::sgd, .l1 = 3, .l2 = 0.5}, {1, 0.1},
                     jf::serial_executor{});
        const double sign = start == 0 ? 0 : std::copysign(1.0, start);
        CHECK(descent.layers[0].weight(19, 149) ==
              doctest::Approx(start - 0.1 * (3 * sign + 0.5 * start)));
        CHECK(descent.layers[0].bias[0] == start);
    }
}
