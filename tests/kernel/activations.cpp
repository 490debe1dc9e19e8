#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/kernel/detail/response.hpp>

#include "support/networks.hpp"
#include "support/testing.hpp"

#include <cmath>
#include <numbers>

namespace {

long double by_definition(const jf::activation& function, long double z) {
    using enum jf::activation::kind;
    switch (function.type) {
    case linear:
        return z;
    case sigmoid:
        return 1 / (1 + std::exp(-z));
    case tanh:
        return std::tanh(z);
    case relu:
        return z > 0 ? z : 0;
    case leaky_relu:
        return z > 0 ? z : function.slope * z;
    case elu:
        return z > 0 ? z : std::expm1(z);
    case softplus:
        return std::log1p(std::exp(z));
    case gelu:
        return z * std::erfc(-z / std::numbers::sqrt2_v<long double>) / 2;
    default:
        return z / (1 + std::exp(-z));
    }
}

} // namespace

TEST_CASE("activations keep their relative accuracy, in the tails and near zero") {
    jf::vector z(11);
    z << -12, -5.5, -1.25, -0.375, -0x1p-30, 0x1p-20, 0.25, 0.75, 3, 17, 60;
    const jf::vector_of<float> rounded = z.cast<float>();
    for (const auto name : testing::every_activation()) {
        CAPTURE(name);
        const auto function = jf::parse_activation(name);
        const jf::vector precise = jf::detail::activate(function, z);
        const jf::vector_of<float> single = jf::detail::activate(function, rounded);
        for (jf::Index i = 0; i < z.size(); ++i) {
            const auto truth = static_cast<double>(by_definition(function, z[i]));
            CHECK(std::abs(precise[i] - truth) <= 1e-13 * std::abs(truth));
            CHECK(std::abs(single[i] - truth) <= 5e-7 * std::abs(truth));
        }
    }
}

TEST_CASE("activations' derivatives match finite differences") {
    const jf::vector z = jf::vector::LinSpaced(38, -9, 9);
    const jf::vector above = z.array() + 1e-5;
    const jf::vector below = z.array() - 1e-5;
    for (const auto name : testing::every_activation()) {
        CAPTURE(name);
        using namespace jf::detail;
        const auto f = jf::parse_activation(name);
        CHECK((first_derivative(f, z) - (activate(f, above) - activate(f, below)) / 2e-5).norm() <
              1e-8);
        CHECK((second_derivative(f, z) -
               (first_derivative(f, above) - first_derivative(f, below)) / 2e-5)
                  .norm() < 1e-8);
    }
}

TEST_CASE("a slope's logarithm outlives the slope") {
    using response = jf::detail::response<double>;
    const auto log_slope = [](const char* name, double at) {
        const auto function = jf::parse_activation(name);
        const jf::vector z = jf::vector::Constant(1, at);
        return std::log(std::abs(jf::detail::map_response(function, z, &response::factor)[0])) -
               jf::detail::map_response(function, z, &response::decay)[0];
    };
    const auto close_to = [](double truth) { return doctest::Approx(truth).epsilon(1e-13); };
    CHECK(log_slope("sigmoid", 5000) == close_to(-5000));
    CHECK(log_slope("tanh", -5000) == close_to(std::log(4) - 10000));
    CHECK(log_slope("elu", -5000) == close_to(-5000));
    CHECK(log_slope("softplus", -5000) == close_to(-5000));
    CHECK(log_slope("silu", -5000) == close_to(std::log(4999) - 5000));
    for (const double z : {-29.0, -31.0}) { // either side of the switch to a series
        const double slope = std::erfc(-z / std::numbers::sqrt2) / 2 +
                             z * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
        CHECK(log_slope("gelu", z) == close_to(std::log(-slope)));
    }
}

TEST_CASE("activations are read in any letter case and written back exactly") {
    for (const auto name : testing::every_activation()) {
        CHECK(to_string(jf::parse_activation(name)) == name);
    }
    CHECK(to_string(jf::parse_activation(" Leaky_ReLU:0.2 ")) == "leaky_relu:0.2");
    CHECK(jf::parse_activation("LeakyReLU").slope == 0.01);
    const jf::activation awkward{jf::activation::kind::leaky_relu, 0.1 + 0.2};
    CHECK(jf::parse_activation(to_string(awkward)) == awkward);
    CHECK(is_smooth(jf::parse_activation("ELU")));
    CHECK_FALSE(is_smooth(awkward));

    CHECK_REFUSED(jf::parse_activation("softmax"), "unknown activation 'softmax'");
    CHECK_REFUSED(jf::parse_activation(""), "unknown activation");
    CHECK_REFUSED(jf::parse_activation("elu:2"), "takes no parameter");
    for (const char* text :
         {"leaky_relu:", "leaky_relu:nan", "leaky_relu:0.2x", "leaky_relu:1e999"}) {
        CHECK_REFUSED(jf::parse_activation(text), "not a finite number");
    }
}
