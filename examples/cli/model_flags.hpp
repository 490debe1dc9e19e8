#pragma once

#include <jeffreys/io/model_file.hpp>

#include <CLI/CLI.hpp>

#include <iostream>
#include <string>

namespace cli {

/// MODEL, and the flags that say how its layers are joined.
struct model_flags {
    std::string path;
    jeffreys::model_options options;

    void add_to(CLI::App& command) {
        command.add_option("MODEL", path, "A safetensors file of dense layers")->required();
        const auto add_list = [&](const char* name, std::string& list, const char* help) {
            command.add_option(name, list, help)->type_name("LIST")->group("Model");
        };
        add_list("--decoder", options.decoder,
                 "The decoder's layers in order, such as fc3,fc4 (default: the metadata, or "
                 "decoder.N)");
        add_list("--activations", options.activations,
                 "One for each of its dense layers: linear, sigmoid, tanh, relu, leaky_relu:SLOPE, "
                 "elu, softplus, gelu or silu (default: the metadata)");
        add_list("--encoder", options.encoder,
                 "The encoder's layers, up to the code's mean (default: the metadata, or "
                 "encoder.N)");
        add_list("--encoder-activations", options.encoder_activations,
                 "One for each of its dense layers (default: the metadata)");
        command
            .add_flag_callback(
                "--no-check", [this] { options.check = false; },
                "Do not compare with the outputs that the file stores")
            ->group("Model");
    }

    jeffreys::model load() const {
        auto loaded = jeffreys::load_model(path, options);
        for (const auto& warning : loaded.warnings) {
            std::cerr << "warning: " << path << ": " << warning << '\n';
        }
        return loaded;
    }
};

} // namespace cli
