// A machine of 4 visible and 3 hidden units is small enough to sum over all its states.

#include <jeffreys/statistics/autocorrelation.hpp>
#include <jeffreys/training/detail/tied_pair.hpp>
#include <jeffreys/training/detail/training_stage.hpp>

#include "support/testing.hpp"

#include <algorithm>
#include <cmath>
#include <concepts>

namespace {

using machine = jf::detail::layer_list<double>;

jf::vector binary_state(unsigned bits, jf::Index size) {
    jf::vector state(size);
    for (jf::Index i = 0; i < size; ++i) {
        state[i] = (bits >> i) & 1U;
    }
    return state;
}

/// exp(-energy)
double boltzmann_factor(const machine& pair, const jf::vector& visible, const jf::vector& hidden) {
    return std::exp(hidden.dot(pair[0].weight * visible + pair[0].bias) +
                    visible.dot(pair[1].bias));
}

/// The mean of `value` over all binary states of a size, each weighted by `weight`.
template <std::invocable<jf::vector> Weight, std::invocable<jf::vector> Value>
jf::matrix mean_over_states(jf::Index size, const Weight& weight, const Value& value) {
    jf::matrix sum = 0 * value(binary_state(0, size));
    double total = 0;
    for (unsigned bits = 0; bits < 1U << size; ++bits) {
        const jf::vector state = binary_state(bits, size);
        sum += weight(state) * value(state);
        total += weight(state);
    }
    return sum / total;
}

/// hidden * visible', with one more row and column for the biases.
jf::matrix unit_products(const jf::vector& hidden, const jf::vector& visible) {
    jf::matrix products(4, 5);
    products << hidden * visible.transpose(), hidden, visible.transpose(), 1;
    return products;
}

/// The mean of one-step contrastive divergence, from the energy alone, to the power `beta`.
jf::matrix enumerated_divergence(const machine& pair, const jf::vector& data, double beta) {
    const auto factor = [&](const jf::vector& v, const jf::vector& h) {
        return std::pow(boltzmann_factor(pair, v, h), beta);
    };
    const auto same = [](const jf::vector& state) { return state; };
    const auto products_at = [&](const jf::vector& v) {
        return unit_products(
            mean_over_states(3, [&](const jf::vector& h) { return factor(v, h); }, same), v);
    };
    const auto after = [&](const jf::vector& h) {
        return products_at(
            mean_over_states(4, [&](const jf::vector& v) { return factor(v, h); }, same));
    };
    return mean_over_states(
               3, [&](const jf::vector& h) { return factor(data, h); }, after) -
           products_at(data);
}

/// The mean log likelihood of binary rows. A linear unit integrates to exp(sum^2 / 2).
double exact_log_likelihood(const machine& pair, const jf::matrix& data) {
    const auto marginal = [&](const jf::vector& visible) {
        if (pair[0].function.type == jf::activation::kind::linear) {
            return std::exp((pair[0].weight * visible + pair[0].bias).squaredNorm() / 2 +
                            visible.dot(pair[1].bias));
        }
        double sum = 0;
        for (unsigned bits = 0; bits < 8; ++bits) {
            sum += boltzmann_factor(pair, visible, binary_state(bits, 3));
        }
        return sum;
    };
    double partition = 0;
    for (unsigned bits = 0; bits < 16; ++bits) {
        partition += marginal(binary_state(bits, 4));
    }
    double sum = 0;
    for (const auto row : data.rowwise()) {
        sum += std::log(marginal(row) / partition);
    }
    return sum / static_cast<double>(data.rows());
}

} // namespace

TEST_CASE("contrastive divergence has the mean that enumeration gives") {
    jf::random_stream random(1);
    const jf::activation sigmoid{jf::activation::kind::sigmoid};
    const machine pair{{random.normals(3, 4), random.normals(3, 1), sigmoid},
                       {jf::matrix(4, 0), random.normals(4, 1), sigmoid}};
    const jf::vector data = binary_state(0b0101, 4);
    jf::detail::tied_passes<double> passes;
    jf::matrix draws(200, 19);
    for (auto draw : draws.rowwise()) {
        const auto& gradient = passes.contrastive(pair, data.transpose().replicate(100, 1), random,
                                                  jf::serial_executor{});
        jf::matrix found(4, 5);
        found << gradient[0].weight, gradient[0].bias, gradient[1].bias.transpose(), 0;
        draw = jf::vector::Map(found.data(), 19);
    }
    const auto worst_sigmas = [&](double beta) {
        const jf::matrix right = enumerated_divergence(pair, data, beta);
        double worst = 0;
        for (jf::Index i = 0; i < draws.cols(); ++i) {
            worst =
                std::max(worst, testing::sigmas(jf::mean_estimate(draws.col(i)), right.data()[i]));
        }
        return worst;
    };
    CHECK(worst_sigmas(1) < testing::allowed_sigmas);
    CHECK(worst_sigmas(0.9) > testing::allowed_sigmas);
}

TEST_CASE("training raises a machine's exact likelihood, with binary and with linear units") {
    // Two patterns in which every unit is on half the time: biases alone cannot pass log(1 / 16).
    const jf::matrix data = jf::matrix{{1, 1, 0, 0}, {0, 0, 1, 1}}.replicate(100, 1);
    const jf::matrix_of<float> examples = data.cast<float>();
    for (const char* units : {"sigmoid", "linear"}) {
        CAPTURE(units);
        jf::detail::training_stage stage(
            jf::detail::draw_tied_pair(jf::layer_model::boltzmann, 4, 3,
                                       jf::parse_activation(units), jf::parse_activation("sigmoid"),
                                       jf::random_stream(1)),
            {.method = jf::optimizer::sgd, .rate = 0.1, .batch_size = 10},
            jf::layer_model::boltzmann);
        const auto likelihood = [&] {
            return exact_log_likelihood(jf::detail::cast_layers<double>(stage.progress.layers),
                                        data);
        };
        CHECK(likelihood() < std::log(1.0 / 14));
        for (jf::Index epoch = 0; epoch < 40; ++epoch) {
            stage.run_epoch(examples, examples, epoch, jf::random_stream(1, epoch),
                            jf::serial_executor{});
        }
        CHECK(likelihood() > std::log(1.0 / 3)); // the best possible is log(1 / 2)
    }
}
