// Trains a small autoencoder on curves, and saves it as a model that the tool can sample.

#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/training/autoencoder.hpp>

#include <iostream>

namespace jf = jeffreys;

/// Bumps of random place and height, one a row.
jf::matrix bumps(jf::Index count, jf::random_stream& random) {
    const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(40, -0.5, 1.5);
    jf::matrix curves(count, x.size());
    for (auto curve : curves.rowwise()) {
        const double place = random.uniform();
        curve = (0.4 + 0.5 * random.uniform()) * (-16 * (x - place).square()).exp();
    }
    return curves;
}

int main() {
    jf::random_stream random(1);
    const jf::matrix data = bumps(1000, random);
    const jf::matrix validation = bumps(200, random);

    const jf::autoencoder_options options{.sizes = {32, 2},
                                          .fine_tuning = {.epochs = 300, .rate = 0.03}};
    const auto show = [](const jf::epoch_report& at) {
        if (at.epoch == at.epochs) {
            std::cout << "stage " << at.stage << ": validation error " << at.validation_error
                      << '\n';
        }
    };
    const auto trained =
        jf::train_autoencoder(data, validation, options, jf::openmp_executor(), show);
    const jf::matrix codes = trained.encoder.outputs(data);
    jf::save_model("bumps.safetensors",
                   {trained.decoder, trained.encoder, codes, jf::box(2, 0, 1)});

    const jf::matrix centred = validation.rowwise() - validation.colwise().mean();
    return trained.validation_error < centred.rowwise().squaredNorm().mean() / 20 ? 0 : 1;
}
