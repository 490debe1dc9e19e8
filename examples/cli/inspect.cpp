#include "commands.hpp"
#include "flags.hpp"

#include <jeffreys/io/model_contents.hpp>

#include <algorithm>
#include <cctype>
#include <iomanip>
#include <iostream>
#include <memory>

namespace cli {
namespace {

namespace jf = jeffreys;

void list_contents(const jf::model_contents& contents) {
    std::size_t width = 0;
    for (const auto& tensor : contents.tensors) {
        width = std::max(width, tensor.name.size());
    }
    std::cout << "Tensors:" << (contents.tensors.empty() ? " none\n" : "\n") << std::left;
    for (const auto& [name, type, shape] : contents.tensors) {
        std::cout << "  " << std::setw(static_cast<int>(width)) << name << "  " << std::setw(4)
                  << type << "  " << shape << '\n';
    }
    std::cout << "Metadata:" << (contents.metadata.empty() ? " none\n" : "\n");
    for (const auto& [key, value] : contents.metadata) {
        std::cout << "  " << key << " = " << value << '\n';
    }
}

std::string network_outline(const jf::network<float>& network) {
    std::string sizes = std::to_string(network.input_size());
    std::string functions;
    for (jf::Index k = 0; k < network.layer_count(); ++k) {
        const auto layer = network.layer(k);
        sizes += '-' + std::to_string(layer.bias.size());
        functions += (k == 0 ? "" : ",") + to_string(layer.function);
    }
    return sizes + " with " + functions;
}

void describe_model(const jf::model& model, bool checked) {
    std::cout << "\nDecoder: " << network_outline(model.decoder)
              << (checked ? "; it gives the stored outputs" : "")
              << "\nEncoder: " << (model.encoder ? network_outline(*model.encoder) : "none")
              << "\nCodes:   " << model.codes.rows()
              << "\nRegion:  " << (model.bounds ? model.bounds->description() : "none stored")
              << '\n';
}

/// Text from the file as one word of a shell command. It cannot leave its quotes.
std::string shell_word(const std::string& list) {
    if (std::ranges::all_of(list, [](unsigned char letter) {
            return std::isalnum(letter) != 0 || letter == '_' || letter == '.' || letter == ',';
        })) {
        return list;
    }
    std::string word = "'";
    for (const char letter : list) {
        word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    }
    return word + '\'';
}

void suggest_chain(const jf::model_contents::layer_chain& chain, const char* flag,
                   const char* activations_flag) {
    std::string sizes = std::to_string(chain.sizes[0]);
    std::string blanks;
    for (std::size_t k = 1; k < chain.sizes.size(); ++k) {
        sizes += '-' + std::to_string(chain.sizes[k]);
        blanks += k == 1 ? "ACT" : ",ACT";
    }
    std::cout << "  " << flag << ' ' << shell_word(chain.names) << ' ' << activations_flag << ' '
              << blanks << "    (" << sizes << ")\n";
}

void suggest_flags(const jf::model_contents& guess) {
    for (const std::string& obstacle : guess.obstacles) {
        std::cout << '\n' << obstacle << '\n';
    }
    if (guess.decoder.sizes.empty()) {
        return;
    }
    std::cout << "\nSuggested flags, from shapes and names alone:\n";
    suggest_chain(guess.decoder, "--decoder", "--activations");
    if (!guess.encoder.sizes.empty()) {
        suggest_chain(guess.encoder, "--encoder", "--encoder-activations");
    }
    if (!guess.unused.empty()) {
        std::cout << "Left out: " << shell_word(guess.unused) << '\n';
    }
    std::cout << "Check them against the model's source, and take each ACT from there: linear,\n"
                 "sigmoid, tanh, relu, leaky_relu:SLOPE, elu, softplus, gelu or silu.\n";
    if (!guess.encoder.sizes.empty()) {
        std::cout << "The encoder is optional. A VAE's must end at the mean, not the variance.\n";
    }
}

void inspect(const model_flags& flags) {
    const jf::model_contents contents = jf::inspect_model(flags.path);
    list_contents(contents);
    if (!contents.has_activations && (flags.options.decoder + flags.options.activations).empty()) {
        suggest_flags(contents);
        return;
    }
    try {
        describe_model(flags.load(), flags.options.check && contents.has_check);
    } catch (const jf::input_error&) {
        suggest_flags(contents);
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
