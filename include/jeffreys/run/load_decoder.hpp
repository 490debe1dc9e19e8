#pragma once

// Either kind of model file. Needs protozero, as io/onnx_file.hpp does.

#include <jeffreys/io/detail/other_model_formats.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/io/onnx_file.hpp>
#include <jeffreys/run/detail/known_graph.hpp>
#include <jeffreys/run/loaded_decoder.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace jeffreys {

/// Options for the other kind of file are refused.
struct decoder_options {
    graph_options graph{};          ///< Of an ONNX file.
    std::vector<std::string> fix{}; ///< More for `graph.fixed`: "NAME=V,V,..." or "NAME=FILE.npy".
    model_options layers{};         ///< Of a safetensors file.
};

/// Refuses the options that `path` cannot take.
inline void check_decoder_options(const std::filesystem::path& path,
                                  const decoder_options& options) {
    const bool is_graph = is_onnx_file(path);
    if (!is_graph) {
        detail::refuse_other_model_formats(path);
    }
    const auto& [graph, fix, layers] = options;
    const auto only_for = [&](bool graphs, const char* flag, bool given) {
        detail::require(!given || graphs == is_graph, path.string(), ": ", flag,
                        graphs ? " is for ONNX files, and this is none; leave it out, and choose "
                                 "the layers with --decoder"
                               : " is for safetensors files, and this is an ONNX graph; leave it "
                                 "out, and choose the decoder with --input and --output");
    };
    only_for(true, "--input", !graph.input.empty());
    only_for(true, "--output", !graph.output.empty());
    only_for(true, "--fix", !graph.fixed.empty() || !fix.empty());
    only_for(false, "--decoder", !layers.decoder.empty());
    only_for(false, "--activations", !layers.activations.empty());
    only_for(false, "--encoder", !layers.encoder.empty());
    only_for(false, "--encoder-activations", !layers.encoder_activations.empty());
    only_for(false, "--no-check", !layers.check);
}

/// Reads an ONNX or a safetensors file.
inline loaded_decoder load_decoder(const std::filesystem::path& path,
                                   const decoder_options& options) {
    check_decoder_options(path, options);
    if (is_onnx_file(path)) {
        return loaded_decoder(detail::load_known_graph(path, options.graph, options.fix));
    }
    detail::known_model known = detail::known_from(load_model(path, options.layers));
    known.files = {path};
    return loaded_decoder(std::move(known));
}

/// An overload, so that `report_options::load` can point to it.
inline loaded_decoder load_decoder(const std::filesystem::path& path) {
    return load_decoder(path, {});
}

} // namespace jeffreys
