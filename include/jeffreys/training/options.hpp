#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/activation.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace jeffreys {

enum class optimizer {
    sgd, ///< with momentum 0.9
    adam ///< Kingma and Ba (2015), with their decay rates 0.9 and 0.999
};

/// How one stage of training runs.
struct stage_options {
    Index epochs = 0;
    double corruption = 0; ///< the chance that an input is set to zero
    optimizer method = optimizer::adam;
    double rate = 3e-3; ///< at the start; it falls to zero along a half cosine
    Index batch_size = 64;
    double l1 = 0; ///< adds l1 * sum |w| to the loss; biases are free
    double l2 = 0; ///< adds l2 * sum w^2 / 2
};

/// What each layer is while it is pretrained.
enum class layer_model {
    denoising, ///< a denoising autoencoder (Vincent et al. 2010)
    /// A restricted Boltzmann machine (Hinton and Salakhutdinov 2006). Its rate is constant, and a
    /// hundredth as large if it has linear units. Its momentum is 0.5 for five epochs.
    boltzmann
};

/// What the encoder is shown while it learns. The result always takes and gives plain data.
enum class whitening {
    none,
    standard, ///< each value less its mean, over its standard deviation
    zca       ///< the centred values times the inverse square root of their covariance
};

/// The defaults give the paper's network of ones.
struct autoencoder_options {
    std::vector<Index> sizes = {100, 100, 10}; ///< of the hidden layers, and last of the code
    activation hidden = {activation::kind::sigmoid};
    activation code = {activation::kind::sigmoid};
    activation output = {activation::kind::sigmoid}; ///< a sigmoid needs data in [0, 1]
    layer_model layers = layer_model::denoising;
    stage_options pretraining = {.epochs = 30, .corruption = 0.25, .rate = 1e-2}; ///< of each layer
    stage_options fine_tuning = {.epochs = 150};
    double dropout = 0; ///< the chance that fine-tuning drops a hidden unit; never one of the code
    whitening inputs = whitening::none;
    std::uint64_t seed = 1;
};

/// The paper's deep stacked denoising autoencoder, with a linear code.
inline autoencoder_options sda_options() {
    return {.sizes = {1000, 500, 250, 30},
            .code = {activation::kind::linear},
            .pretraining = {.epochs = 10, .corruption = 0.25, .rate = 3e-3, .batch_size = 100},
            .fine_tuning = {.epochs = 50, .rate = 2e-3, .batch_size = 100}};
}

/// The paper's deep belief network: Hinton's pretraining, and then the same fine-tuning.
inline autoencoder_options dbn_options() {
    autoencoder_options options = sda_options();
    options.layers = layer_model::boltzmann;
    options.pretraining = {
        .epochs = 10, .method = optimizer::sgd, .rate = 0.1, .batch_size = 100, .l2 = 2e-4};
    return options;
}

namespace detail {

/// Checks the options for examples of `width` values.
void check_options(const autoencoder_options& options, Index width);

/// `source` starts a message about the data.
void check_training(const matrix_view& data, const matrix_view& validation,
                    const autoencoder_options& options, const std::string& source = {});

} // namespace detail
} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/training/detail/options.ipp>
#endif
