#include "support/testing.hpp"

#include <jeffreys/bayes/gaussian_process.hpp>
#include <jeffreys/bayes/network_prior.hpp>
#include <jeffreys/bayes/regress.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include <boost/random/student_t_distribution.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

namespace {

/// The largest error of the gradient against central differences, as a share of its length.
template <jf::pointwise_gradient Posterior>
double gradient_error(Posterior&& posterior, jf::random_stream& random) {
    const jf::vector point =
        posterior.start(random) + 0.2 * random.normals(posterior.dimension(), 1);
    jf::vector gradient(point.size());
    posterior.value_and_gradient(point, gradient);
    jf::vector errors(point.size());
    for (jf::Index i = 0; i < point.size(); ++i) {
        const jf::vector step = 1e-5 * jf::vector::Unit(point.size(), i);
        errors[i] = (posterior(point + step) - posterior(point - step)) / 2e-5 - gradient[i];
    }
    return errors.norm() / gradient.norm();
}

constexpr jf::hyperpriors fixed_scales{{2, 0}, {1, 0}, {1.5, 0}, {0.5, 0}, {0.3, 0}};

/// Simulation-based calibration (Talts, Betancourt, Simpson, Vehtari and Gelman 2018): data come
/// from the prior, so the truth's rank among posterior draws is uniform. Returns the worst of the
/// ranks' means and variances, in standard errors, over a prediction, a relevance and a noise.
double calibration_sigmas(double true_freedom, double assumed_freedom, double assumed_noise,
                          jf::Index trials) {
    constexpr jf::Index examples = 10;
    constexpr jf::Index walkers = 6; // the last sample of each is an independent draw
    const auto scale = [](double median, jf::random_stream& random) {
        return median * std::exp(0.5 * random.normal());
    };
    const jf::finite_model model{
        .hidden = 3,
        .priors = {{1, 0.5}, {1, 0.5}, {1, 0.5}, {1, 0.5}, {assumed_noise, 0.5}, true},
        .noise_degrees_of_freedom = assumed_freedom};
    jf::matrix ranks(trials, 3);
    for (jf::Index trial = 0; trial < trials; ++trial) {
        jf::random_stream random(static_cast<std::uint64_t>(trial), 7);
        const jf::matrix inputs = random.normals(examples, 3);
        jf::vector relevance(3);
        for (double& one : relevance) {
            one = scale(1 / std::sqrt(3), random);
        }
        const jf::network_prior prior{3,
                                      {{3, model.function, {1}, {scale(1, random)}},
                                       {2, {}, {scale(1, random)}, {scale(1, random)}}}};
        const jf::matrix truth =
            jf::draw_network(prior, random).outputs(inputs * relevance.asDiagonal());
        const Eigen::Vector2d noise{scale(0.3, random), scale(0.3, random)};
        jf::matrix targets = truth;
        for (jf::Index i = 0; i < targets.size(); ++i) {
            targets(i / 2, i % 2) +=
                noise[i % 2] *
                (true_freedom == jf::infinity
                     ? random.normal()
                     : boost::random::student_t_distribution<double>(true_freedom)(random));
        }

        jf::network_posterior posterior(inputs, targets, model);
        jf::matrix start(walkers, posterior.dimension());
        for (auto row : start.rowwise()) {
            row = posterior.start(random);
        }
        const auto chain =
            jf::sampler(posterior, jf::hamiltonian_move({0.85, 24, 0}), {.seed = random()})
                .run(start, {.warmup = 30, .steps = 20, .thin = 20});
        ranks.row(trial).setZero();
        for (jf::Index walker = 0; walker < walkers; ++walker) {
            const jf::vector point = chain.points().row(walker);
            const jf::regression_scales at = posterior.scales(point);
            ranks(trial, 0) +=
                posterior.draw(point, 1, random)[0].output(inputs.row(0))[1] < truth(0, 1) ? 1 : 0;
            ranks(trial, 1) += at.inputs[2] < relevance[2] ? 1 : 0;
            ranks(trial, 2) += at.noise[0] < noise[0] ? 1 : 0;
        }
    }
    // Uniform on -3, ..., 3: the variance is 4, and that of the square is 28 - 16.
    ranks.array() -= 3;
    const auto count = static_cast<double>(trials);
    double worst = 0;
    for (const auto rank : ranks.colwise()) {
        worst = std::max({worst, testing::sigmas({rank.mean(), std::sqrt(4 / count)}, 0),
                          testing::sigmas({rank.squaredNorm() / count, std::sqrt(12 / count)}, 4)});
    }
    return worst;
}

} // namespace

TEST_CASE("both posteriors have the gradient of their value") {
    jf::random_stream random(1);
    const jf::matrix inputs = random.normals(14, 3);
    const jf::matrix targets = random.normals(14, 2);
    for (const bool ard : {false, true}) {
        for (const jf::Index hidden : {4, 30}) {
            for (const double freedom : {4.0, jf::infinity}) {
                const jf::finite_model model{
                    hidden, jf::parse_activation(ard ? "tanh" : "silu"), {.ard = ard}, freedom};
                CHECK(gradient_error(jf::network_posterior(inputs, targets, model), random) < 1e-7);
            }
        }
        for (int unit = 0; unit < 4; ++unit) {
            CAPTURE(unit);
            const jf::infinite_model model{
                static_cast<jf::kernel_unit>(unit), ard ? 3 : 1, {.ard = ard}};
            CHECK(gradient_error(jf::process_posterior(inputs, targets, model), random) < 1e-6);
        }
    }
}

TEST_CASE("with fixed scales, the infinite model predicts as its Gaussian process does" *
          doctest::test_suite("slow")) {
    jf::random_stream random(2);
    const jf::matrix inputs = random.normals(9, 4);
    const jf::matrix targets = random.normals(9, 1);
    const jf::matrix points = random.normals(1, 4);
    const jf::limit_kernel kernel(
        jf::kernel_scales{jf::vector::Ones(4), 1, {{jf::kernel_unit::tanh, 1.5, 0.5}}});
    const auto [mean, variance] =
        jf::gaussian_process(kernel, inputs, targets.col(0), 0.3).predict(points);
    const double total = variance[0] + 0.09;
    for (const jf::Index optimise_above : {0, 400}) {
        const auto fit = jf::regress(
            inputs, targets,
            jf::infinite_model{.priors = fixed_scales, .optimise_above = optimise_above},
            {.standardise = false});
        const jf::predictions found = fit.predict(points, jf::matrix::Ones(1, 1));
        CHECK(fit.convergence().converged);
        CHECK(fit.record().optimised == (optimise_above == 0));
        CHECK(found.mean(0, 0) == doctest::Approx(mean[0]));
        CHECK(found.sd(0, 0) == doctest::Approx(std::sqrt(variance[0])));
        CHECK(found.predictive_sd(0, 0) == doctest::Approx(std::sqrt(total)));
        CHECK(found.log_prob[0] ==
              doctest::Approx(-0.5 * (std::pow(1 - mean[0], 2) / total +
                                      std::log(2 * std::numbers::pi * total))));
    }
}

TEST_CASE("a change of units changes the predictions likewise, and constant columns do nothing") {
    jf::random_stream random(3);
    const jf::matrix inputs = random.normals(30, 2);
    const jf::matrix targets = inputs.col(0).array().sin().matrix() + 0.1 * random.normals(30, 1);
    jf::matrix other_inputs = jf::matrix::Constant(30, 3, 0.1);
    other_inputs.rightCols(2) = 1e200 * inputs;
    jf::matrix other_targets = jf::matrix::Constant(30, 2, -7);
    other_targets.col(1) = 100 * targets.col(0).array() + 5;
    const jf::infinite_model model{.priors = {.ard = true}, .optimise_above = 0};
    const jf::predictions plain = jf::regress(inputs, targets, model).predict(inputs, targets);
    const auto fit = jf::regress(other_inputs, other_targets, model);
    other_inputs.col(0).setConstant(99);
    const jf::predictions other = fit.predict(other_inputs, other_targets);
    CHECK(((other.mean.col(1).array() - 5) / 100 - plain.mean.col(0).array()).abs().maxCoeff() <
          1e-6);
    CHECK(other.sd(3, 1) == doctest::Approx(100 * plain.sd(3, 0)));
    CHECK(other.log_prob[3] == doctest::Approx(plain.log_prob[3] - std::log(100)));
    CHECK(other.mean(3, 0) == -7);
    CHECK(other.predictive_sd(3, 0) == 0);
    CHECK(fit.input_scales()(0, 0) == 0);
    CHECK(fit.input_scales()(0, 2) < fit.input_scales()(0, 1));
}

TEST_CASE("the predictive density under t noise has unit mass and the stated sd") {
    jf::random_stream random(4);
    const jf::finite_model model{
        .hidden = 2, .priors = fixed_scales, .noise_degrees_of_freedom = 6};
    const auto fit = jf::regress(random.normals(6, 3), 3 * random.normals(6, 1), model,
                                 {.warmup = 10, .steps = 2, .max_steps = 0});
    const jf::vector grid = jf::vector::LinSpaced(2001, -100, 100);
    const jf::predictions found = fit.predict(jf::matrix::Ones(2001, 3), jf::matrix(grid));
    const jf::vector mass = 0.1 * found.log_prob.array().exp();
    CHECK(mass.sum() == doctest::Approx(1));
    CHECK(mass.dot(grid) == doctest::Approx(found.mean(0, 0)));
    CHECK(mass.dot(grid.cwiseAbs2()) ==
          doctest::Approx(std::pow(found.mean(0, 0), 2) + std::pow(found.predictive_sd(0, 0), 2)));
    CHECK_FALSE(fit.convergence().converged);
}

TEST_CASE("a regression refuses what it cannot fit") {
    const jf::matrix data = jf::matrix::Identity(3, 3);
    CHECK_REFUSED(jf::regress(data, data.topRows(2), jf::finite_model{}), "one row for every");
    CHECK_REFUSED(jf::regress(data, data / 0.0, jf::finite_model{}), "NaN");
    CHECK_REFUSED(jf::regress(data, data, jf::finite_model{.hidden = jf::Index{1} << 40}),
                  "give 1 to");
    CHECK_REFUSED(jf::regress(data, data, jf::finite_model{.noise_degrees_of_freedom = 2}),
                  "more than 2");
    CHECK_REFUSED(jf::regress(data, data, jf::infinite_model{.depth = 0}), "0 hidden layers");
    CHECK_REFUSED(jf::regress(data, data, jf::infinite_model{.priors = {.noise = {0, 1}}}),
                  "median 0");
}

TEST_SUITE("slow") {

    TEST_CASE("the posterior mean approaches the Gaussian process's as the width grows") {
        jf::random_stream random(5);
        const jf::matrix inputs = random.normals(12, 4);
        const jf::matrix targets = (2 * inputs.col(0)).array().sin() + inputs.col(1).array().abs();
        const jf::matrix points = random.normals(8, 4);
        const jf::limit_kernel kernel(
            jf::kernel_scales{jf::vector::Ones(4), 1, {{jf::kernel_unit::tanh, 1.5, 0.5}}});
        const jf::vector limit =
            jf::gaussian_process(kernel, inputs, targets.col(0), 0.3).predict(points).mean;
        double narrower = jf::infinity;
        for (const jf::Index hidden : {3, 12, 400}) {
            CAPTURE(hidden);
            const auto fit = jf::regress(inputs, targets,
                                         jf::finite_model{.hidden = hidden, .priors = fixed_scales},
                                         {.steps = hidden < 100 ? 1000 : 150,
                                          .max_steps = 0,
                                          .standardise = false,
                                          .watched = points});
            double worst = 0;
            for (jf::Index i = 0; i < points.rows(); ++i) { // the trace has the examples first
                const jf::matrix series = jf::detail::series_of(fit.record().trace, 12 + i, 4);
                worst = std::max(worst, testing::sigmas(jf::mean_estimate(series), limit[i]));
            }
            const double distance = (fit.predict(points).mean - limit).norm();
            CHECK(distance < narrower);
            CHECK((worst < testing::allowed_sigmas) == (hidden == 400));
            narrower = distance;
        }
    }

    TEST_CASE("the finite posterior is calibrated") {
        CHECK(calibration_sigmas(jf::infinity, jf::infinity, 0.3, 200) < testing::allowed_sigmas);
        CHECK(calibration_sigmas(3, 3, 0.3, 200) < testing::allowed_sigmas);
        CHECK(calibration_sigmas(3, jf::infinity, 0.3, 100) > testing::allowed_sigmas);
    }
}
