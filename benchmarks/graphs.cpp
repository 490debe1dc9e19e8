// Log volumes and gradients of the reference graphs, at 24 standard normal points on all cores.
// GFLOP/s counts 2 (d + 1) flops for each multiply-add that is left once the graph is simplified,
// twice for a gradient, whether or not a ReLU that is off spares it.

#include <jeffreys/core/random.hpp>
#include <jeffreys/io/onnx_file.hpp>

#include "kernel_rate.hpp"

#include <filesystem>
#include <map>
#include <string>

namespace {

namespace jf = jeffreys;

void graph(benchmark::State& state, const std::string& name) {
    static std::map<std::string, jf::graph> loaded;
    const auto path =
        std::filesystem::path(JEFFREYS_SOURCE_DIR) / "../shared/graphs" / (name + ".onnx");
    if (!std::filesystem::exists(path)) {
        state.SkipWithError("skipped: the reference graphs are not in ../shared/graphs");
        return;
    }
    if (!loaded.contains(name)) {
        jf::graph_options options;
        if (name == "conditional") {
            options.fixed["label"] = jf::vector::Unit(10, 3);
        }
        loaded.emplace(name, jf::load_graph(path, options).decoder);
    }
    const jf::graph& map = loaded.at(name);
    const bool with_gradient = state.range(0) != 0;
    const auto rows = static_cast<double>(map.input_size() + 1);
    time_kernel(state, map.volume_kernel(), jf::random_stream(1).normals(24, map.input_size()),
                with_gradient, (with_gradient ? 4 : 2) * rows * passes_of(map).facts.multiply_adds);
}

void with_and_without_gradient(benchmark::internal::Benchmark* family) {
    family->ArgName("gradient")->DenseRange(0, 1)->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(graph, sprites, "sprites")->Apply(with_and_without_gradient);
BENCHMARK_CAPTURE(graph, conditional, "conditional")->Apply(with_and_without_gradient);
BENCHMARK_CAPTURE(graph, gan, "gan")->Apply(with_and_without_gradient);
BENCHMARK_CAPTURE(graph, residual, "residual")->Apply(with_and_without_gradient);

} // namespace
