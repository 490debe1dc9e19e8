#pragma once

// The flags of the commands that take either kind of model.

#include "flags.hpp"

#include <jeffreys/density/volume_options.hpp>
#include <jeffreys/run/load_decoder.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace cli {

/// MODEL, and the flags that find the decoder in it.
struct decoder_flags {
    std::string path;
    jeffreys::decoder_options options;

    void add_to(CLI::App& command) {
        command.add_option("MODEL", path, "An ONNX file, or a safetensors file of dense layers")
            ->required();
        const auto add = [&](const char* name, auto& value, const char* help) {
            return command.add_option(name, value, help)->type_name("NAME")->group("ONNX model");
        };
        add("--input", options.graph.input,
            "The tensor that is the code (default: the one input that is not fixed)");
        add("--output", options.graph.output,
            "The tensor at which the decoder ends (default: the graph's output)");
        add("--fix", options.fix, "Hold a tensor, such as a label, constant; repeat for more")
            ->type_name("NAME=V,V,...|NAME=FILE.npy")
            ->allow_extra_args(false)
            ->default_str("");
        add_layer_flags(command, options.layers);
    }

    jeffreys::loaded_decoder load() const {
        auto loaded = jeffreys::load_decoder(path, options);
        print_warnings(path, loaded.warnings());
        return loaded;
    }
};

template <class Job>
    requires requires(Job job) { job.noise; }
void add_volume_flags(CLI::App& command, Job& job, const std::string& usual_rank) {
    command
        .add_option("--rank", job.rank,
                    "The volume is the product of this many of the largest singular values "
                    "(default: " +
                        usual_rank + ")")
        ->group("Volume");
    command.add_option("--exponent", job.exponent, "The density is the volume to this power")
        ->group("Volume");
    const std::vector<std::string> names(jeffreys::noise_names.begin(),
                                         jeffreys::noise_names.end());
    const auto take = [&job, names](const std::string& name) {
        job.noise =
            static_cast<jeffreys::noise_model>(std::ranges::find(names, name) - names.begin());
    };
    command
        .add_option_function<std::string>(
            "--noise", take, "Whether outputs are means, probabilities or expected counts")
        ->check(CLI::IsMember(names))
        ->default_str(names.front())
        ->group("Volume");
}

} // namespace cli
