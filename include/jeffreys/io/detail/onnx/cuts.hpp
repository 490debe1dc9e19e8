#pragma once

// Chooses the ends of the decoder, and says what to give where that is not clear.

#include <jeffreys/io/detail/onnx/bottleneck.hpp>
#include <jeffreys/io/graph_options.hpp>

#include <cctype>

namespace jeffreys::detail::onnx {

/// As a shell takes it.
inline std::string as_argument(const std::string& name) {
    const bool plain = std::ranges::all_of(name, [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("_-./:").find(static_cast<char>(letter)) != std::string_view::npos;
    });
    return plain ? escaped(name) : in_quotes(name);
}

inline std::string fix_flag(const std::string& name, const vector& values) {
    std::string numbers;
    for (Index i = 0; i < values.size() && values.size() <= 64; ++i) {
        numbers += text(i > 0 ? "," : "", values[i]);
    }
    return text("--fix ", as_argument(name), '=', numbers.empty() ? "FILE.npy" : numbers);
}

class cut_chooser {
public:
    cut_chooser(const source& file, survey& shapes) : main_(file.parsed.main), shapes_(shapes) {}

    /// Fills in the names. Refuses unless the output then depends on the code, and on no other
    /// input.
    graph_options settled(graph_options cut) const {
        require_tensor(cut.input, "--input");
        require_tensor(cut.output, "--output");
        for (const auto& entry : cut.fixed) {
            require(!entry.first.empty(), "--fix lacks a name; give NAME=V,V,...");
            require_tensor(entry.first, "--fix");
        }
        require(!cut.fixed.contains(cut.input), in_quotes(cut.input),
                " is both the code and fixed; give it to only one of --input and --fix");
        const bool guessed = cut.input.empty();
        if (guessed) {
            refuse_whole_autoencoder(cut);
            cut.input = likely_code(cut);
        }
        if (cut.output.empty()) {
            const std::vector<std::string> outputs = outputs_of(cut);
            require(!outputs.empty(), "no output depends on ", in_quotes(cut.input),
                    "; name the code with --input");
            require(outputs.size() == 1, "the outputs ", name_list(outputs),
                    " all depend on the code; choose one, as with --output ",
                    as_argument(largest(outputs)));
            cut.output = outputs[0];
        }
        require(ancestry(main_, cut.output, names_in(cut)).tensors.contains(cut.input),
                "the output ", in_quotes(cut.output), " does not depend on ", in_quotes(cut.input),
                "; check --input and --output");
        if (const std::vector<std::string> open = open_inputs(cut); !open.empty()) {
            refuse("besides the code ", in_quotes(cut.input), ", the output depends on ",
                   name_list(open), "; hold ", open.size() == 1 ? "it" : "them",
                   " constant, as with", fix_flags(cut),
                   guessed ? ", or name another code with --input" : "");
        }
        return cut;
    }

    /// One for each output that a decoder could have. Fixed values are placeholders.
    std::vector<graph_options> suggestions() const {
        graph_options cut = autoencoder_cut({});
        if (cut.input.empty()) {
            cut.input = likely_code({});
        }
        std::vector<graph_options> all;
        for (const std::string& output :
             cut.output.empty() ? outputs_of(cut) : std::vector{cut.output}) {
            cut.output = output;
            all.push_back(with_placeholders(cut));
        }
        return all;
    }

    /// Whether the output has more entries than the code, or as many and they are few.
    bool widens(const graph_options& cut) const {
        const Index code = shapes_.size(cut.input);
        const Index output = shapes_.size(cut.output);
        return output > code || (output == code && per_point(cut.input) < image_size);
    }

private:
    static constexpr Index image_size = 256;

    static std::string name_list(const std::vector<std::string>& names) {
        std::string list;
        for (std::size_t k = 0; k < std::min<std::size_t>(names.size(), 8); ++k) {
            list += (k == 0 ? "" : k + 1 == names.size() ? " and " : ", ") + in_quotes(names[k]);
        }
        return names.size() > 8 ? list + " and more" : list;
    }

    void require_tensor(const std::string& name, const char* flag) const {
        std::vector<std::string> ends;
        for (const auto* list : {&main_.inputs, &main_.outputs}) {
            for (const declaration& one : *list) {
                ends.push_back(one.name);
            }
        }
        const auto makes = [&](const node& one) {
            return std::ranges::count(one.outputs, name) > 0;
        };
        require(name.empty() || main_.weights.contains(name) ||
                    std::ranges::count(ends, name) > 0 || std::ranges::any_of(main_.nodes, makes),
                "it has no tensor ", in_quotes(name), " for ", flag,
                "; its inputs and outputs are ", name_list(ends));
    }

    Index per_point(const std::string& name) const {
        const tensor_shape shape = shapes_.outline(name).tensor.shape;
        return shape.size() < 2 ? entries_in(shape) : stride_of(shape, 0);
    }

    std::string largest(const std::vector<std::string>& names) const {
        return *std::ranges::max_element(
            names, {}, [&](const std::string& name) { return shapes_.size(name); });
    }

    /// Those that the output, or else any output, depends on, and that are not cut off.
    std::vector<std::string> open_inputs(const graph_options& cut) const {
        const name_set cuts = names_in(cut);
        name_set used;
        for (const declaration& output :
             cut.output.empty() ? main_.outputs : std::vector{declaration{cut.output}}) {
            used.merge(ancestry(main_, output.name, cuts).tensors);
        }
        std::vector<std::string> open;
        for (const declaration& input : main_.inputs) {
            if (used.contains(input.name) && !cuts.contains(input.name)) {
                open.push_back(input.name);
            }
        }
        return open;
    }

    /// Those that depend on the code and are not copies of it; of them, those with fewest open
    /// inputs.
    std::vector<std::string> outputs_of(graph_options cut) const {
        std::map<std::size_t, std::vector<std::string>> by_inputs;
        for (const declaration& output : main_.outputs) {
            const ancestry needed(main_, output.name, names_in(cut));
            if (needed.tensors.contains(cut.input) &&
                !std::ranges::all_of(needed.nodes,
                                     [](const node* one) { return one->kind == "Identity"; })) {
                cut.output = output.name;
                by_inputs[open_inputs(cut).size()].push_back(output.name);
            }
        }
        return by_inputs.empty() ? std::vector<std::string>() : by_inputs.begin()->second;
    }

    /// Among several, a real one, by its name or else by its place.
    std::string likely_code(const graph_options& cut) const {
        const std::vector<std::string> open = open_inputs(cut);
        require(!open.empty(),
                "no input is left to be the code; name a tensor with --input, or fix fewer");
        return *std::ranges::max_element(open, {}, [&](const std::string& name) {
            const auto has = [&](const char* part) { return name.find(part) != name.npos; };
            const auto outline = shapes_.declared(name);
            return (outline && !is_real(outline->type) ? -4 : 0) +
                   (name.starts_with('z') || has("latent") || has("code") ? 2
                    : has("noise")                                        ? 1
                                                                          : 0) -
                   (name == "y" || name == "c" || has("label") || has("class") || has("cond") ? 1
                                                                                              : 0);
        });
    }

    /// The first class, as a number or one-hot.
    graph_options with_placeholders(graph_options cut) const {
        const tensor_shape code = shapes_.outline(cut.input).tensor.shape;
        for (const std::string& name : open_inputs(cut)) {
            const value outline = shapes_.outline(name);
            const tensor_shape& shape = outline.tensor.shape;
            const bool batched = code.size() > 1 && !shape.empty() && shape[0] == code[0];
            vector& values = cut.fixed[name] =
                vector::Zero(batched ? stride_of(shape, 0) : entries_in(shape));
            if (is_real(outline.type) && values.size() > 0) {
                values[0] = 1;
            }
        }
        return cut;
    }

    std::string fix_flags(const graph_options& cut) const {
        std::string flags;
        for (const auto& [name, values] : with_placeholders(cut).fixed) {
            flags += cut.fixed.contains(name) ? "" : ' ' + fix_flag(name, values);
        }
        return flags;
    }

    /// With no input if the graph is no autoencoder.
    graph_options autoencoder_cut(graph_options cut) const {
        const std::vector<std::string> open = open_inputs(cut);
        if (open.empty()) {
            return cut;
        }
        const std::string image = largest(open);
        for (const declaration& output :
             cut.output.empty() ? main_.outputs : std::vector{declaration{cut.output}}) {
            const auto stated = shapes_.declared(output.name); // which may save running the graph
            const Index size =
                stated ? entries_in(stated->tensor.shape) : shapes_.size(output.name);
            if (shapes_.size(image) > 0 && !are_comparable(shapes_.size(image), size)) {
                continue;
            }
            if (std::string code = bottleneck(main_, shapes_, image, output.name); !code.empty()) {
                return {std::move(code), output.name, cut.fixed};
            }
        }
        return cut;
    }

    void refuse_whole_autoencoder(const graph_options& given) const {
        if (const graph_options cut = autoencoder_cut(given); !cut.input.empty()) {
            refuse("it is a whole autoencoder, with a code of ", per_point(cut.input),
                   " coordinates; start there with --input ", as_argument(cut.input),
                   given.output.empty() && outputs_of(cut).size() > 1
                       ? " --output " + as_argument(cut.output)
                       : "",
                   fix_flags(cut));
        }
        graph_options cut = given;
        cut.input = likely_code(given);
        if (per_point(cut.input) >= image_size) {
            const std::vector<std::string> outputs =
                cut.output.empty() ? outputs_of(cut) : std::vector{cut.output};
            cut.output = outputs.empty() ? "" : largest(outputs);
            require(shapes_.size(cut.output) == 0 || widens(cut), "its input ",
                    in_quotes(cut.input), " has ", per_point(cut.input),
                    " entries and its output no more, so it looks like no decoder, and no code was "
                    "found "
                    "inside it; name the code with --input, even if it is that input");
        }
    }

    const body& main_;
    survey& shapes_;
};

} // namespace jeffreys::detail::onnx
