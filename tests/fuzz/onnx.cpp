#include <jeffreys/io/onnx_file.hpp>

#include "fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    return fuzzing::read_as_file(data, size, [](const auto& path) {
        const jeffreys::graph_contents contents = jeffreys::inspect_graph(path);
        const jeffreys::graph_options first{contents.inputs.empty() ? "" : contents.inputs[0].name,
                                            contents.outputs[0].name};
        const jeffreys::graph_model found = jeffreys::load_graph(
            path, contents.suggestions.empty() ? first : contents.suggestions[0]);
        found.decoder.outputs(jeffreys::matrix::Ones(1, found.decoder.input_size()));
        jeffreys::detail::save_whole_graph(path, found);
    });
}
