#include "support/testing.hpp"

#include <jeffreys/bayes/gaussian_process.hpp>
#include <jeffreys/bayes/regress.hpp>
#include <jeffreys/core/random.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

namespace {

jf::matrix evenly(jf::Index count) { return jf::vector::LinSpaced(count, 0, 1); }

jf::matrix sine(const jf::matrix& inputs, double periods) {
    return (2 * std::numbers::pi * periods * inputs.col(0)).array().sin().matrix();
}

double rms(const jf::matrix& errors) { return std::sqrt(errors.array().square().mean()); }

bool mentions(const std::vector<std::string>& sentences, const char* words) {
    return std::ranges::any_of(sentences,
                               [&](const auto& one) { return one.find(words) != one.npos; });
}

/// The error of a fit to a sine with noise of sd 0.05. Taken for noise, it would be 0.71.
template <jf::regression_model Model>
double sine_error(const Model& model, jf::Index rows, double periods) {
    jf::random_stream random(1);
    const jf::matrix inputs = evenly(rows);
    const jf::matrix targets = sine(inputs, periods) + 0.05 * random.normals(rows, 1);
    const auto fit =
        jf::regress(inputs, targets, model,
                    {.walkers = 2, .warmup = 60, .steps = 10, .max_steps = 0, .max_leaps = 16});
    return rms(fit.predict(evenly(97)).mean - sine(evenly(97), periods));
}

} // namespace

TEST_CASE("a sine of many periods is not taken for noise" * doctest::test_suite("slow")) {
    CHECK(sine_error(jf::infinite_model{.optimise_above = 0}, 240, 20) < 0.1);
    CHECK(sine_error(jf::infinite_model{}, 80, 8) < 0.1);
    CHECK(sine_error(jf::finite_model{.hidden = 24}, 100, 7) < 0.1);
    CHECK(sine_error(jf::finite_model{}, 120, 10.3) < 0.1); // fewer units than turns
}

TEST_CASE("a sine with few examples to a period is found, or is not called converged" *
          doctest::test_suite("slow")) {
    jf::random_stream random(6);
    const auto check = [&](const jf::matrix& inputs, const jf::vector& periods) {
        CAPTURE(inputs.rows());
        const jf::matrix truth = sine(inputs * periods, 1);
        const auto fit = jf::regress(inputs, truth + 0.05 * random.normals(inputs.rows(), 1),
                                     jf::infinite_model{.optimise_above = 0});
        const double error = rms(fit.predict(inputs).mean - truth);
        CAPTURE(error);
        CHECK((error < 0.15 || mentions(fit.convergence().reasons, "taken for noise")));
    };
    const auto scattered = [&](jf::Index rows, jf::Index columns) -> jf::matrix {
        return jf::matrix::NullaryExpr(rows, columns, [&] { return random.uniform(); });
    };
    check(evenly(100), jf::vector{{20}});
    check(evenly(210), jf::vector{{40}});
    check(scattered(210, 1), jf::vector{{40}});
    check(scattered(200, 2), jf::vector{{5, 5}});
}

TEST_CASE("a missed wave is named with its rate, which noise has not") {
    jf::random_stream random(7);
    const jf::matrix inputs = evenly(100);
    const jf::regression_options brief{.warmup = 20, .steps = 10, .max_steps = 0, .max_leaps = 8};
    const auto reasons = [&](const jf::matrix& targets) {
        return jf::regress(inputs, targets, jf::finite_model{.hidden = 2}, brief)
            .convergence()
            .reasons;
    };
    const auto missed = reasons(sine(inputs, 25) + 0.05 * random.normals(100, 1));
    CHECK(mentions(missed, "about 25 periods"));
    CHECK(mentions(missed, "cosine of 15")); // 50 pi
    for (int trial = 0; trial < 5; ++trial) {
        CHECK_FALSE(mentions(reasons(random.normals(100, 1)), "taken for noise"));
    }
}

TEST_CASE("a pattern that the model cannot follow is not called converged, and noise is none") {
    jf::random_stream random(2);
    const jf::matrix inputs = evenly(200);
    const jf::regression_options brief{.warmup = 20, .steps = 10, .max_steps = 0, .max_leaps = 8};
    const auto missed = jf::regress(inputs, sine(inputs, 12), jf::finite_model{.hidden = 2}, brief);
    CHECK_FALSE(missed.convergence().converged);
    CHECK(mentions(missed.convergence().reasons, "give more hidden units"));
    const auto noise =
        jf::regress(inputs, random.normals(200, 1), jf::infinite_model{.optimise_above = 0});
    CHECK(noise.convergence().converged);
    CHECK(noise.noise_scales()(0, 0) == doctest::Approx(1).epsilon(0.1));
}

TEST_CASE("an input that varies only by rounding is constant, and one with a large offset is not") {
    jf::random_stream random(3);
    jf::matrix inputs(40, 2);
    inputs << evenly(40), jf::matrix::Constant(40, 1, 0.7);
    const jf::matrix targets = sine(inputs, 1) + 0.03 * random.normals(40, 1);
    jf::matrix points = inputs;
    points.col(1).setConstant(static_cast<double>(0.7F));
    const auto check = [&](const auto& model) {
        const jf::regression_options brief{
            .warmup = 10, .steps = 4, .max_steps = 0, .max_leaps = 8};
        const jf::matrix exact = jf::regress(inputs, targets, model, brief).predict(inputs).mean;
        for (const double rounding : {1e-15, 1e-13}) {
            jf::matrix rounded = inputs;
            rounded.col(1) += rounding * random.normals(40, 1);
            const auto fit = jf::regress(rounded, targets, model, brief);
            CHECK(fit.predict(points).mean == exact);
            CHECK(mentions(fit.record().notes, "input 2 is constant up to rounding"));
        }
    };
    check(jf::finite_model{.hidden = 4});
    check(jf::infinite_model{});

    const jf::matrix times = jf::vector::LinSpaced(40, 1.7e15, 1.7e15 + 39);
    const auto fit = jf::regress(times, targets, jf::infinite_model{.optimise_above = 0});
    CHECK(fit.record().notes.empty());
    CHECK(rms(fit.predict(times).mean - sine(inputs, 1)) < 0.03);
}

TEST_CASE("targets exactly on a line give the line, with a small spread" *
          doctest::test_suite("slow")) {
    const auto check = [](const auto& model) {
        const auto fit = jf::regress(evenly(20), (3 * evenly(20)).array() + 1, model);
        const jf::predictions found = fit.predict(evenly(33));
        CHECK(fit.convergence().converged);
        CHECK(rms(found.mean.array() - 3 * evenly(33).array() - 1) < 1e-3);
        CHECK(found.predictive_sd.maxCoeff() < 3e-3);
    };
    check(jf::finite_model{});
    check(jf::infinite_model{});
}

TEST_CASE("a fit that cannot settle without noise is given a least noise, unless one was chosen" *
          doctest::test_suite("slow")) {
    const jf::regression_options never{.walkers = 2, .warmup = 60, .steps = 4, .max_steps = 6};
    const jf::matrix line = evenly(20);
    const auto raised = jf::regress(line, line, jf::infinite_model{}, never);
    CHECK(mentions(raised.record().notes, "least noise"));
    const auto chosen =
        jf::regress(line, line, jf::infinite_model{.priors = {.least_noise = 0}}, never);
    CHECK(chosen.record().notes.empty());
    CHECK(chosen.noise_scales().maxCoeff() < raised.noise_scales().minCoeff());
}

TEST_CASE("the gradient is right where the noise bends toward its least") {
    jf::random_stream random(4);
    const jf::matrix inputs = random.normals(9, 3);
    const jf::matrix targets = random.normals(9, 1);
    const auto check = [&](auto&& posterior) {
        const jf::vector point = posterior.start(random);
        REQUIRE(posterior.scales(point).noise[0] < std::numbers::e * 0.5);
        jf::vector gradient(point.size());
        posterior.value_and_gradient(point, gradient);
        for (jf::Index i = 0; i < point.size(); ++i) {
            const jf::vector step = 1e-5 * jf::vector::Unit(point.size(), i);
            CHECK((posterior(point + step) - posterior(point - step)) / 2e-5 ==
                  doctest::Approx(gradient[i]).epsilon(1e-5));
        }
    };
    const jf::hyperpriors priors{.least_noise = 0.5};
    check(jf::network_posterior(inputs, targets, {.hidden = 2, .priors = priors}));
    check(jf::process_posterior(inputs, targets, {.priors = priors}));
}

TEST_CASE("without biases or noise, a row of zeros has no covariances, and the rest is predicted") {
    jf::random_stream random(5);
    jf::matrix inputs = random.normals(8, 3);
    jf::vector targets = random.normals(8, 1);
    inputs.row(0).setZero();
    targets[0] = 0;
    const jf::matrix points = random.normals(5, 3);
    for (const auto unit : {jf::kernel_unit::relu, jf::kernel_unit::tanh, jf::kernel_unit::erf}) {
        const jf::limit_kernel kernel(
            jf::kernel_scales{jf::vector::Ones(3), 0, {{unit, 1.5, 0}, {unit, 1.5, 0}}});
        CHECK(kernel(inputs).row(0).isZero(0));
        const jf::gaussian_process all(kernel, inputs, targets, 0);
        const jf::gaussian_process rest(kernel, inputs.bottomRows(7), targets.tail(7), 0);
        CHECK((all.predict(points).mean - rest.predict(points).mean).norm() < 1e-9);
        CHECK((all.predict(points).variance - rest.predict(points).variance).norm() < 1e-9);
        CHECK(all.log_marginal_likelihood() == doctest::Approx(rest.log_marginal_likelihood()));
        CHECK(all.predict(inputs).mean[0] == 0);
        CHECK(std::abs(all.draw(inputs, 1, random)(0, 0)) < 1e-3);
        CHECK_REFUSED(jf::gaussian_process(kernel, inputs, jf::vector::Ones(8), 0), "must be 0");
    }
}

TEST_CASE("a fit that the memory cannot hold is refused, with a size that it can") {
    const jf::matrix data = evenly(3000);
    CHECK_REFUSED(jf::regress(data, data, jf::infinite_model{}, {.max_bytes = 1e8}),
                  "training rows, or a finite network");
    CHECK_REFUSED(jf::regress(data, data, jf::finite_model{.hidden = 1000}, {.max_bytes = 1e8}),
                  "fewer hidden units");
}
