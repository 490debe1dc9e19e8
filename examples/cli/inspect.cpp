#include "commands.hpp"
#include "decoder_flags.hpp"

#include <jeffreys/io/model_contents.hpp>
#include <jeffreys/run/describe_graph.hpp>

#include <algorithm>
#include <cctype>
#include <iomanip>
#include <iostream>
#include <memory>
#include <sstream>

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

void inspect_layers(const model_flags& flags) {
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

void list_graph(const jf::graph_contents& contents) {
    std::cout << "ONNX, opset " << contents.opset
              << (contents.producer.empty() ? "" : ", from " + contents.producer) << ", with "
              << contents.weights << " weights\n";
    for (const auto& [title, tensors] :
         {std::pair("Inputs:\n", &contents.inputs), {"Outputs:\n", &contents.outputs}}) {
        std::cout << title;
        for (const auto& [name, type, shape] : *tensors) {
            std::cout << "  " << name << "  " << type << "  " << shape << '\n';
        }
    }
    if (!contents.logits.empty()) {
        std::cout << "Before the last activation: --output " << shell_word(contents.logits) << '\n';
    }
    std::cout << "Operators:\n";
    for (const auto& [name, count] : contents.operators) {
        std::cout << "  " << name << "  " << count << '\n';
    }
    for (const std::string& obstacle : contents.obstacles) {
        std::cout << '\n' << obstacle << '\n';
    }
}

std::string flags_for(const jf::graph_options& cut) {
    std::string words;
    words += cut.input.empty() ? "" : " --input " + shell_word(cut.input);
    words += cut.output.empty() ? "" : " --output " + shell_word(cut.output);
    for (const auto& [name, values] : cut.fixed) {
        std::ostringstream list;
        for (jf::Index i = 0; i < values.size(); ++i) {
            list << (i > 0 ? "," : "") << values[i];
        }
        words +=
            " --fix " + shell_word(name) + '=' + (values.size() > 100 ? "FILE.npy" : list.str());
    }
    return words;
}

void suggest_cuts(const std::vector<jf::graph_options>& cuts) {
    std::string lines;
    bool fixes = false;
    for (const jf::graph_options& cut : cuts) {
        const std::string words = flags_for(cut);
        lines += words.empty() ? "" : ' ' + words + '\n';
        fixes = fixes || !cut.fixed.empty();
    }
    if (!lines.empty()) {
        std::cout << "\nSuggested flags, from the graph's form alone:\n"
                  << lines
                  << (fixes ? "The fixed values are placeholders: put in your own.\n" : "");
    }
}

void inspect_onnx(const decoder_flags& flags) {
    const jf::graph_contents contents = jf::inspect_graph(flags.path);
    list_graph(contents);
    const bool chosen = !flags_for(flags.options.graph).empty() || !flags.options.fix.empty();
    if (!chosen) {
        suggest_cuts(contents.suggestions);
    }
    std::cout << '\n' << std::flush;
    try {
        std::cout << jf::describe_graph(flags.load());
    } catch (const jf::input_error& refusal) {
        if (chosen) {
            throw;
        }
        if (contents.obstacles.empty()) {
            std::cout << "It cannot be used without flags: " << refusal.what() << '\n';
        }
    }
}

void inspect(const decoder_flags& flags) {
    jf::check_decoder_options(flags.path, flags.options);
    if (jf::is_onnx_file(flags.path)) {
        inspect_onnx(flags);
    } else {
        inspect_layers({flags.path, flags.options.layers});
    }
}

} // namespace

void add_inspect_command(CLI::App& app) {
    const auto flags = std::make_shared<decoder_flags>();
    auto& command = *app.add_subcommand(
        "inspect",
        "List a model's tensors, and suggest the flags that it needs or try those given");
    flags->add_to(command);
    command.callback([flags] { inspect(*flags); });
}

} // namespace cli
