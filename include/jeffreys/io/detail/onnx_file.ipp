#pragma once

#include <jeffreys/io/detail/onnx/cuts.hpp>
#include <jeffreys/io/detail/onnx/tracer.hpp>
#include <jeffreys/io/detail/onnx/whole_file.hpp>
#include <jeffreys/io/onnx_file.hpp>

namespace jeffreys {
namespace detail::onnx {

[[noreturn]] inline void refuse_in(const std::filesystem::path& path, const input_error& failure) {
    const std::string_view cause = failure.what();
    const bool named = cause.starts_with(path.string() + ": ") ||
                       cause.starts_with("cannot read " + path.string() + ": ");
    refuse(named ? "" : path.string() + ": ", cause);
}

inline std::vector<graph_contents::tensor> listing(const std::vector<declaration>& tensors) {
    std::vector<graph_contents::tensor> rows;
    rows.reserve(tensors.size());
    for (const declaration& one : tensors) {
        rows.push_back({escaped(one.name), type_name(one.type), declared_shape(one)});
    }
    return rows;
}

/// A cut is suggested only if it gives a decoder.
inline void try_suggestions(const source& file, graph_contents& contents) {
    constexpr std::size_t most_tried = 8;
    survey shapes(file);
    const cut_chooser chooser(file, shapes);
    const graph_options saved = with_saved_cut(file.parsed, {});
    std::vector<graph_options> cuts =
        saved.input.empty() ? chooser.suggestions() : std::vector{chooser.settled(saved)};
    cuts.resize(std::min(cuts.size(), most_tried));
    name_set obstacles;
    for (const graph_options& cut : cuts) {
        const std::vector<std::string> faults = faults_between(file, cut);
        obstacles.insert(faults.begin(), faults.end());
        try {
            std::vector<std::string> warnings;
            require(!saved.input.empty() || shapes.size(cut.output) == 0 || chooser.widens(cut),
                    "its output ", in_quotes(cut.output),
                    " is no larger than its input, and no code was found between them; if there is "
                    "one, name it with --input");
            tracer(file, shapes, cut).decoder(warnings);
            contents.suggestions.push_back(cut);
        } catch (const input_error& failure) {
            obstacles.insert(failure.what());
        }
    }
    require(!cuts.empty(),
            "no output depends on its input; name the ends with --input and --output");
    if (contents.suggestions.empty()) {
        contents.obstacles.assign(obstacles.begin(), obstacles.end());
    }
}

} // namespace detail::onnx

JEFFREYS_INLINE bool is_onnx_file(const std::filesystem::path& path) {
    if (path.extension() == ".onnx" || path.extension() == ".ONNX") {
        return true;
    }
    std::error_code fault;
    if (!std::filesystem::is_regular_file(path, fault)) {
        return false;
    }
    // A small ir_version, then a text or the graph. Safetensors begins with a length and a brace.
    const std::string start = detail::input_file(path).start(9);
    return start.size() == 9 && start[0] == 8 && start[1] >= 1 && start[1] < 64 &&
           std::string_view("\x12\x1a\x22\x28\x32\x3a").find(start[2]) != std::string_view::npos &&
           !start.ends_with(std::string_view("\0\0\0\0{", 5));
}

JEFFREYS_INLINE graph_model load_graph(const std::filesystem::path& path,
                                       const graph_options& options) {
    using namespace detail::onnx;
    try {
        const source file(path);
        auto files = file.files();
        survey shapes(file);
        const graph_options cut =
            cut_chooser(file, shapes).settled(with_saved_cut(file.parsed, options));
        std::vector<std::string> warnings;
        if (file.parsed.opset > newest_opset) {
            warnings.push_back(detail::text(path.string(), " has opset ", file.parsed.opset,
                                            ", and is read as opset ", newest_opset,
                                            "; compare a few outputs with your own"));
        }
        graph decoder = tracer(file, shapes, cut).decoder(warnings);
        return {std::move(decoder), cut, std::move(files), file.checksum(), std::move(warnings)};
    } catch (const input_error& failure) {
        refuse_in(path, failure);
    }
}

JEFFREYS_INLINE graph_contents inspect_graph(const std::filesystem::path& path) {
    using namespace detail::onnx;
    try {
        const source file(path);
        const body& main = file.parsed.main;
        graph_contents contents{file.parsed.opset, detail::escaped(file.parsed.producer),
                                listing(main.inputs), listing(main.outputs)};
        for (const node& one : main.nodes) {
            ++contents.operators[detail::escaped(one.kind)];
            if (is_one_of(one.kind, {"Sigmoid", "Tanh"}) && !one.inputs.empty() &&
                !one.outputs.empty() &&
                std::ranges::count(main.outputs, one.outputs[0], &declaration::name) > 0) {
                contents.logits = detail::escaped(one.inputs[0]);
            }
        }
        try {
            for (const auto& tensor : file.parsed.tensors) {
                contents.weights += is_real(tensor->type) ? detail::entries_in(tensor->shape) : 0;
            }
            file.files();
            try_suggestions(file, contents);
        } catch (const input_error& failure) {
            contents.obstacles.emplace_back(failure.what());
        }
        return contents;
    } catch (const input_error& failure) {
        refuse_in(path, failure);
    }
}

JEFFREYS_INLINE void detail::save_whole_graph(const std::filesystem::path& path,
                                              const graph_model& saved) {
    std::string bytes;
    try {
        const onnx::source file(saved.files.at(0));
        require(file.checksum() == saved.checksum, "it has changed since it was read; start again");
        bytes = onnx::whole_file(file, saved.options);
    } catch (const input_error& failure) {
        onnx::refuse_in(saved.files.at(0), failure);
    }
    replace_file(path, bytes);
}

} // namespace jeffreys
