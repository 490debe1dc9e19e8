#include "commands.hpp"
#include "guess_layers.hpp"
#include "model_flags.hpp"

#include <jeffreys/core/error.hpp>
#include <jeffreys/io/file.hpp>
#include <jeffreys/io/model_file.hpp>

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace cli {
namespace {

namespace jf = jeffreys;
using jf::detail::escaped;
using jf::detail::stored_layer;

void list_contents(const jf::detail::safetensors_header& header) {
    std::map<std::string, std::string> sorted;
    std::size_t width = 0;
    for (const auto& [name, entry] : header.entries()) {
        sorted.emplace(jf::detail::natural_key(name), name);
        width = std::max(width, escaped(name).size());
    }
    std::cout << "Tensors:" << (sorted.empty() ? " none\n" : "\n") << std::left;
    for (const auto& [key, name] : sorted) {
        const auto& entry = header.entries().at(name);
        std::cout << "  " << std::setw(static_cast<int>(width)) << escaped(name) << "  "
                  << std::setw(4) << escaped(entry.dtype) << "  "
                  << jf::detail::shape_text(entry.shape) << '\n';
    }
    std::cout << "Metadata:" << (header.metadata().empty() ? " none\n" : "\n");
    for (const auto& [key, value] : header.metadata()) {
        std::cout << "  " << escaped(key) << " = " << escaped(value) << '\n';
    }
}

std::string network_outline(const jf::network<float>& network) {
    std::string sizes = std::to_string(network.input_size());
    std::vector<std::string> functions;
    for (const auto& layer : network.layers()) {
        sizes += '-' + std::to_string(layer.bias.size());
        functions.push_back(to_string(layer.function));
    }
    return sizes + " with " + jf::detail::join_list(functions);
}

void describe_model(const jf::model& model, bool checked) {
    std::cout << "\nDecoder: " << network_outline(model.decoder)
              << (checked ? "; it gives the stored outputs" : "")
              << "\nEncoder: " << (model.encoder ? network_outline(*model.encoder) : "none")
              << "\nCodes:   " << model.codes.rows()
              << "\nRegion:  " << (model.bounds ? model.bounds->description() : "none stored")
              << '\n';
}

/// The layers' names as one word of a shell command. Text from the file cannot leave its quotes.
std::string shell_list(const std::vector<stored_layer>& layers) {
    std::string list;
    for (const auto& layer : layers) {
        list += (list.empty() ? "" : ",") + layer.name;
    }
    if (std::ranges::all_of(list, [](unsigned char letter) {
            return std::isalnum(letter) != 0 || letter == '_' || letter == '.' || letter == ',';
        })) {
        return list;
    }
    std::string word = "'";
    for (const char letter : escaped(list, list.size())) {
        word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    }
    return word + '\'';
}

void suggest_chain(const std::vector<stored_layer>& layers, const char* flag,
                   const char* activations_flag) {
    std::string sizes = std::to_string(layers.front().inputs());
    std::vector<std::string> blanks;
    for (const auto& layer : layers) {
        if (layer.type == stored_layer::kind::dense) {
            sizes += '-' + std::to_string(layer.outputs());
            blanks.emplace_back("ACT");
        }
    }
    std::cout << "  " << flag << ' ' << shell_list(layers) << ' ' << activations_flag << ' '
              << jf::detail::join_list(blanks) << "    (" << sizes << ")\n";
}

void suggest_flags(const jf::detail::safetensors_header& header) {
    auto layers = jf::detail::find_layers(header);
    for (const auto& layer : layers) {
        if (layer.type == stored_layer::kind::convolution) {
            std::cout << "\nThe layer " << jf::detail::in_quotes(layer.name)
                      << " is a convolution. Only dense layers can be used.\n";
            break;
        }
    }
    if (std::ssize(layers) > 2 * jf::detail::max_layers) {
        std::cout << "\nThere are too many layers to suggest flags.\n";
        return;
    }
    const layer_guess guess(std::move(layers));
    if (guess.decoder.empty()) {
        std::cout << "\nThere is no dense layer: no tensor NAME.weight with two axes.\n";
        return;
    }
    std::cout << "\nSuggested flags, from shapes and names alone:\n";
    suggest_chain(guess.decoder, "--decoder", "--activations");
    if (!guess.encoder.empty()) {
        suggest_chain(guess.encoder, "--encoder", "--encoder-activations");
    }
    if (!guess.unused.empty()) {
        std::cout << "Left out: " << shell_list(guess.unused) << '\n';
    }
    std::cout << "Check them against the model's source, and take each ACT from there: linear,\n"
                 "sigmoid, tanh, relu, leaky_relu:SLOPE, elu, softplus, gelu or silu.\n";
    if (!guess.encoder.empty()) {
        std::cout << "The encoder is optional. A VAE's must end at the mean, not the variance.\n";
    }
}

void inspect(const model_flags& flags) {
    jf::detail::refuse_other_model_formats(flags.path);
    const jf::detail::safetensors_header header(flags.path);
    list_contents(header);
    const auto& options = flags.options;
    const bool described = header.metadata().contains("decoder.activations") ||
                           !(options.decoder + options.activations).empty();
    if (!described) {
        suggest_flags(header);
        return;
    }
    try {
        describe_model(flags.load(),
                       options.check && header.entries().contains("check.decoder.outputs"));
    } catch (const jf::input_error&) {
        suggest_flags(header);
        std::cout << '\n' << std::flush;
        throw;
    }
}

} // namespace

void add_inspect_command(CLI::App& app) {
    const auto flags = std::make_shared<model_flags>();
    auto& command = *app.add_subcommand(
        "inspect",
        "List a model's tensors, and suggest the flags that it needs or try those given");
    flags->add_to(command);
    command.callback([flags] { inspect(*flags); });
}

} // namespace cli
