#pragma once

#include <jeffreys/training/options.hpp>

#include <cmath>
#include <utility>

namespace jeffreys::detail {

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

JEFFREYS_INLINE void check_options(const autoencoder_options& options, Index width) {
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

JEFFREYS_INLINE void check_training(const matrix_view& data, const matrix_view& validation,
                                    const autoencoder_options& options, const std::string& source) {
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

} // namespace jeffreys::detail
