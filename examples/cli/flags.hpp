#pragma once

// The flags that several commands share.

#include <jeffreys/io/model_file.hpp>
#include <jeffreys/run/example_set.hpp>
#include <jeffreys/run/region_choice.hpp>
#include <jeffreys/sampling/observers.hpp>
#include <jeffreys/statistics/verdict.hpp>

#include <CLI/CLI.hpp>

#include <iostream>
#include <string>
#include <vector>

namespace cli {

/// The flags that say how a safetensors file's layers are joined.
inline void add_layer_flags(CLI::App& command, jeffreys::model_options& options) {
    constexpr const char* group = "Safetensors model";
    const auto add_list = [&](const char* name, std::string& list, const char* help) {
        command.add_option(name, list, help)->type_name("LIST")->group(group);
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
            "--no-check", [&options] { options.check = false; },
            "Do not compare with the outputs that the file stores")
        ->group(group);
}

inline void print_warnings(const std::string& path, const std::vector<std::string>& warnings) {
    for (const auto& warning : warnings) {
        std::cerr << "warning: " << path << ": " << warning << '\n';
    }
}

/// MODEL, for a command that needs a dense network.
struct model_flags {
    std::string path;
    jeffreys::model_options options;

    void add_to(CLI::App& command) {
        command.add_option("MODEL", path, "A safetensors file of dense layers")->required();
        add_layer_flags(command, options);
    }

    jeffreys::model load() const {
        auto loaded = jeffreys::load_model(path, options);
        print_warnings(path, loaded.warnings);
        return loaded;
    }
};

inline void add_region_flags(CLI::App& command, jeffreys::region_choice& region) {
    const auto add = [&](const char* name, const char* prefix, const char* help) {
        const auto take = [&region, name, prefix](const std::string& words) {
            if (words.empty()) {
                throw CLI::ValidationError(name, "it is empty; give a region");
            }
            region = prefix + words;
        };
        return command.add_option_function<std::string>(name, take, help)->group("Region");
    };
    auto* bounds =
        add("--box", "box:", "Bounds for every coordinate, or a pair for each")->type_name("LO,HI");
    auto* shape = add("--region", "",
                      "codes:SHARE (the ellipsoid that holds this share of the codes), "
                      "ball:RADIUS, or gaussian:SD (a soft weight)")
                      ->type_name("KIND:SIZE");
    command
        .add_flag_callback(
            "--unbounded", [&region] { region = "unbounded"; }, "All of parameter space")
        ->excludes(bounds)
        ->excludes(shape->excludes(bounds))
        ->group("Region");
}

/// CLI11 would read a path up to its first space.
inline CLI::Option* add_path(CLI::App& command, const char* name, std::filesystem::path& path,
                             const char* help) {
    return command.add_option_function<std::string>(
        name, [&path](const std::string& word) { path = word; }, help);
}

/// The flags that every long job has. It also stops on a signal.
template <class Job>
    requires requires(Job job) { job.wall_time; }
void add_long_job_flags(CLI::App& command, Job& job, bool& overwrite) {
    job.stop_on_signal = true;
    command
        .add_option("--wall-time", job.wall_time,
                    "After this many seconds, stop at the next point that can be resumed")
        ->group("Long jobs");
    if constexpr (requires { job.checkpoint_every; }) {
        command
            .add_option("--checkpoint-every", job.checkpoint_every, "Seconds between checkpoints")
            ->group("Long jobs");
    }
    command
        .add_flag("--resume", job.resume,
                  "Go on from the checkpoint, or start afresh if there is none")
        ->group("Long jobs")
        ->excludes(command.add_flag("--overwrite", overwrite, "Replace what an earlier job wrote")
                       ->group("Long jobs"));
}

/// Says how to go on, and returns true, if a job stopped before its end.
inline bool say_if_unfinished(jeffreys::stop_reason reason) {
    if (reason != jeffreys::stop_reason::steps) {
        std::cout << "Unfinished (stopped by " << to_string(reason)
                  << "). To go on, repeat the command with --resume.\n";
    }
    return reason != jeffreys::stop_reason::steps;
}

inline void add_verdict_flags(CLI::App& command, jeffreys::convergence_criteria& criteria) {
    command
        .add_option("--max-rhat", criteria.max_rhat,
                    "R-hat must be under this, but for the noise of many short walkers")
        ->group("Verdict");
    command
        .add_option("--min-ess", criteria.min_ess,
                    "Effective samples needed in the bulk, the tails and the spread")
        ->group("Verdict");
}

} // namespace cli
