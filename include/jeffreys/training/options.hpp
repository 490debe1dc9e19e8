#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/activation.hpp>

#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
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

inline void check_stage(const stage_options& options) {
    require(options.epochs >= 0 && options.epochs <= 1'000'000, "the number of epochs is ",
            options.epochs, "; give 0 to 1000000");
    require(options.corruption >= 0 && options.corruption < 1, "the corruption is ",
            options.corruption, "; give a share from 0 to below 1");
    require(options.rate > 0 && std::isfinite(options.rate), "the learning rate is ", options.rate,
            "; give a positive number");
    require(options.batch_size > 0, "the batch size is ", options.batch_size, "; give 1 or more");
    for (const double penalty : {options.l1, options.l2}) {
        require(penalty >= 0 && std::isfinite(penalty), "an L1 or L2 penalty is ", penalty,
                "; give 0 or a positive number");
    }
}

/// Checks the options for examples of `width` values.
inline void check_options(const autoencoder_options& options, Index width) {
    using enum activation::kind;
    constexpr Index max_weights = Index{1} << 25;
    constexpr Index max_zca_width = 4096;
    check_stage(options.pretraining);
    check_stage(options.fine_tuning);
    require(options.dropout >= 0 && options.dropout < 1, "the dropout is ", options.dropout,
            "; give a share from 0 to below 1");
    require(!options.sizes.empty(), "an autoencoder has no sizes; give at least that of the code");
    for (Index inputs = width, room = max_weights; const Index size : options.sizes) {
        require(size > 0 && size <= room / inputs, "a layer has ", size,
                " units; give 1 or more, and at most 2^25 weights in the encoder");
        room -= size * std::exchange(inputs, size);
    }
    require(options.inputs != whitening::zca || width <= max_zca_width, "examples of ", width,
            " values are past the limit of ", max_zca_width, " for zca; use standard whitening");
    if (options.layers == layer_model::boltzmann) {
        for (const activation& units : {options.hidden, options.code, options.output}) {
            require(units.type == sigmoid || units.type == linear, "a Boltzmann machine has no ",
                    to_string(units), " units; use sigmoid or linear ones");
        }
        require(options.pretraining.corruption == 0,
                "a Boltzmann machine learns from clean inputs; set the pretraining's corruption "
                "to 0");
    }
}

/// `source` starts a message about the data.
inline void check_training(const matrix_view& data, const matrix_view& validation,
                           const autoencoder_options& options, const std::string& source = {}) {
    require(data.size() > 0, "there are no examples to train on");
    require(validation.rows() == 0 || validation.cols() == data.cols(),
            "the training examples have ", data.cols(), " values and the validation examples ",
            validation.cols(), "; they must agree");
    check_options(options, data.cols());
    for (const auto* examples : {&data, &validation}) {
        require(examples->cast<float>().allFinite(), source,
                "the data hold a NaN or an infinity; remove it");
        if (examples->size() > 0 && options.output.type == activation::kind::sigmoid) {
            require(examples->minCoeff() >= 0 && examples->maxCoeff() <= 1, source,
                    "the data run from ", examples->minCoeff(), " to ", examples->maxCoeff(),
                    ", but a sigmoid gives 0 to 1; rescale them, or choose a linear output");
        }
    }
}

} // namespace detail
} // namespace jeffreys
