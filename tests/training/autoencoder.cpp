#include <jeffreys/io/training_checkpoint.hpp>
#include <jeffreys/training/autoencoder.hpp>
#include <jeffreys/training/detail/backpropagation.hpp>
#include <jeffreys/training/detail/whitener.hpp>
#include <jeffreys/training/reduction.hpp>

#include "support/testing.hpp"

#include <cmath>
#include <vector>

namespace {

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

jf::autoencoder_options boltzmann_options() {
    auto options = bump_options();
    options.layers = jf::layer_model::boltzmann;
    options.code = {};
    options.pretraining = jf::dbn_options().pretraining;
    options.pretraining.batch_size = 20;
    options.fine_tuning.rate = 1e-2;
    return options;
}

jf::autoencoder train_on_bumps(const jf::autoencoder_options& options, jf::Index count = 400) {
    return jf::train_autoencoder(bump_curves(count, 1), bump_curves(100, 2), options,
                                 jf::openmp_executor(1));
}

} // namespace

TEST_CASE("an autoencoder learns a curve in every way that it can be trained" *
          doctest::test_suite("slow")) {
    auto options = bump_options();
    SUBCASE("denoising, with Adam") {}
    SUBCASE("with SGD") {
        options.pretraining.method = options.fine_tuning.method = jf::optimizer::sgd;
    }
    SUBCASE("with a linear code") { options.code = {}; }
    SUBCASE("standardised") { options.inputs = jf::whitening::standard; }
    SUBCASE("with dropout") { options.dropout = 0.05; }
    SUBCASE("from Boltzmann machines") { options = boltzmann_options(); }
    SUBCASE("from Boltzmann machines, whitened") {
        options = boltzmann_options();
        options.inputs = jf::whitening::zca;
    }
    const jf::matrix validation = bump_curves(100, 2);
    const double variance =
        (validation.rowwise() - validation.colwise().mean()).squaredNorm() / 100;
    const auto trained = train_on_bumps(options);
    const jf::matrix outputs = trained.decoder.outputs(trained.encoder.outputs(validation));
    CHECK(trained.validation_error == doctest::Approx((outputs - validation).squaredNorm() / 100));
    CHECK(trained.validation_error < variance / 20); // two principal axes leave a third
}

TEST_CASE("L2 shrinks the weights, and L1 sends many to zero" * doctest::test_suite("slow")) {
    const auto weights = [](double l1, double l2) {
        auto options = bump_options();
        options.fine_tuning.l1 = l1;
        options.fine_tuning.l2 = l2;
        return train_on_bumps(options).decoder.layers().back().weight;
    };
    const auto zeros = [](const jf::matrix_of<float>& some) {
        return (some.array().abs() < 1e-3F).count();
    };
    const auto free = weights(0, 0);
    CHECK(weights(0, 1e-2).norm() < free.norm() / 2);
    CHECK(zeros(free) < free.size() / 20);
    CHECK(zeros(weights(1e-2, 0)) > free.size() / 2);
}

TEST_CASE("whitening gives the stated covariance, and folds into a layer exactly") {
    const jf::matrix_of<float> data = bump_curves(300, 1).cast<float>();
    const jf::matrix plain = jf::detail::covariance(data.cast<double>()) * 299 / 300;
    const jf::matrix identity = jf::matrix::Identity(24, 24);
    const double floor = plain.trace() / 24 / 10;
    const jf::openmp_executor runner(1);
    for (const auto form : {jf::whitening::standard, jf::whitening::zca}) {
        const jf::detail::whitener whitener(form, data, runner);
        const auto white = whitener.whiten(data, runner);
        const jf::matrix found = jf::detail::covariance(white.cast<double>()) * 299 / 300;
        if (form == jf::whitening::zca) { // C / (C + floor)
            CHECK(jf::detail::multiply(found, plain + floor * identity).isApprox(plain, 1e-4));
        } else {
            CHECK(found(3, 3) == doctest::Approx(plain(3, 3) / (plain(3, 3) + floor)));
        }
        const jf::dense_layer<float> layer{
            jf::random_stream(1).normals(5, 24).cast<float>(), jf::vector_of<float>::Ones(5), {}};
        auto changed = layer;
        whitener.fold(changed);
        CHECK(jf::detail::apply_layers({changed}, data, runner)
                  .isApprox(jf::detail::apply_layers({layer}, white, runner), 1e-4F));
        whitener.unfold(changed);
        CHECK(changed.weight.isApprox(layer.weight, 1e-4F));
        CHECK(changed.bias.isApprox(layer.bias, 1e-4F));
    }
}

TEST_CASE("training resumes from a checkpoint of any epoch with the same weights") {
    const testing::temporary_folder folder;
    auto options = bump_options();
    SUBCASE("denoising") { options.inputs = jf::whitening::zca; }
    SUBCASE("Boltzmann") { options = boltzmann_options(); }
    options.pretraining.epochs = options.fine_tuning.epochs = 2;
    options.dropout = 0.1;
    const jf::matrix data = bump_curves(50, 1);
    const jf::openmp_executor runner(1);
    std::vector<jf::training_state> states;
    const auto keep = [&](const jf::epoch_report& report) {
        jf::save_training(folder / "state", report.state());
        states.push_back(jf::load_training(folder / "state"));
        if (states.size() == 4) { // each weight has had half of its epochs
            CHECK(2 * report.done == report.total);
        }
    };
    const auto whole = jf::train_autoencoder(data, jf::matrix(), options, runner, keep);
    REQUIRE(states.size() == 6);

    jf::Index epochs_run = 0;
    const auto resume = [&](const jf::matrix& examples, const jf::training_state& from) {
        return jf::train_autoencoder(
            examples, jf::matrix(), options, runner, [&](const jf::epoch_report&) { ++epochs_run; },
            from);
    };
    for (const auto& state : states) {
        const auto resumed = resume(data, state);
        CHECK(resumed.encoder.layers()[0].weight == whole.encoder.layers()[0].weight);
        CHECK(resumed.decoder.layers()[1].bias == whole.decoder.layers()[1].bias);
    }
    CHECK(epochs_run == 5 + 4 + 3 + 2 + 1);

    CHECK_REFUSED(resume(data.colwise().reverse(), states[0]), "its data was");
    states[1].numbers.pop_back();
    CHECK_REFUSED(resume(data, states[1]), "damaged");
    states[2].stage = 9;
    CHECK_REFUSED(resume(data, states[2]), "damaged");
    options.seed = 2;
    CHECK_REFUSED(resume(data, states[0]), "its seed was 1, and is now 2");
    jf::write_safetensors(folder / "other", {});
    CHECK_REFUSED(jf::load_training(folder / "other"), "not a training checkpoint");
}

TEST_CASE("a reduction feeds the old decoder the code whose sigmoid it restores") {
    auto options = bump_options();
    options.sizes = {20, 4};
    options.fine_tuning.epochs = 10;
    SUBCASE("of a sigmoid code") {}
    SUBCASE("of a linear code") { options.code = {}; }
    const auto outer = train_on_bumps(options);
    const jf::matrix data = bump_curves(200, 3);
    const jf::matrix inputs = jf::reduction_inputs(outer.encoder, outer.encoder.outputs(data));
    const auto inner = jf::train_autoencoder(inputs, jf::matrix(), jf::reduction_options(),
                                             jf::openmp_executor(1));
    const auto whole = jf::nest_reduction(outer.encoder, outer.decoder, inner);

    const jf::matrix codes = whole.encoder.outputs(data);
    CHECK(codes.isApprox(inner.encoder.outputs(inputs), 1e-5));
    jf::matrix restored = inner.decoder.outputs(codes);
    if (options.code.type == jf::activation::kind::linear) {
        restored = (restored.array() / (1 - restored.array())).log();
    }
    CHECK(whole.decoder.input_size() == 3);
    CHECK(whole.decoder.outputs(codes).isApprox(outer.decoder.outputs(restored), 1e-4));
}

TEST_CASE("a seed gives the same weights on any number of threads") {
    auto options = bump_options();
    SUBCASE("denoising") { options.dropout = 0.1; }
    SUBCASE("Boltzmann") { options = boltzmann_options(); }
    options.pretraining.epochs = options.fine_tuning.epochs = 2;
    const auto weights = [&](jf::Index threads) {
        const auto trained = jf::train_autoencoder(bump_curves(90, 1), jf::matrix(), options,
                                                   jf::openmp_executor(threads));
        CHECK(std::isnan(trained.validation_error));
        return trained.decoder.layers().back().weight;
    };
    const auto serial = weights(1);
    CHECK(weights(3) == serial);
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
    options.layers = jf::layer_model::boltzmann;
    CHECK_REFUSED(train(data), "corruption");
    options.hidden = jf::parse_activation("relu");
    CHECK_REFUSED(train(data), "no relu units");
    options = bump_options();
    options.inputs = jf::whitening::zca;
    CHECK_REFUSED(train(jf::matrix::Zero(5, 3)), "all examples are the same");
    CHECK_REFUSED(train(jf::matrix::Zero(2, 5000)), "use standard whitening");
    options = bump_options();
    options.output = options.hidden = options.code = {};
    options.pretraining = {.epochs = 50, .method = jf::optimizer::sgd, .rate = 100};
    CHECK_REFUSED(train(data), "lower the learning rate");
    options.sizes = {40, 0};
    CHECK_REFUSED(train(data), "0 units");
    options.sizes = {jf::Index{1} << 60};
    CHECK_REFUSED(train(data), "2^25");
}
