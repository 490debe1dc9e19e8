// Log volumes and gradients of the reference models, in batches of one half-step on all cores.
// GFLOP/s counts 2 (d + 1) flops per weight after the first layer, twice for a gradient, whether
// or not an output is skipped. The rows with skip:0 skip none.

#include <jeffreys/core/random.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/model/network.hpp>

#include "kernel_rate.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <string>
#include <utility>

namespace {

namespace jf = jeffreys;
using jf::Index;

struct workload {
    jf::network<float> decoder;
    jf::matrix points;
};

// How much is skipped depends on the points, so these are the sampler's kind: each is drawn from
// 200 uniform points in proportion to the volume, by the Gumbel trick.
jf::matrix typical_points(const jf::model& model, Index count) {
    jf::random_stream random(1);
    auto kernel = model.decoder.volume_kernel();
    jf::matrix points(count, model.decoder.input_size());
    jf::matrix candidates(200, points.cols());
    jf::vector scores(candidates.rows());
    for (auto point : points.rowwise()) {
        std::generate_n(candidates.data(), candidates.size(), [&] { return random.uniform(); });
        kernel.values(candidates, scores);
        for (double& score : scores) {
            score -= std::log(random.exponential());
        }
        point = candidates.row(std::ranges::max_element(scores) - scores.begin());
    }
    return points;
}

// Null where the reference models are absent.
const workload* find_workload(const std::string& name, double radius) {
    static std::map<std::pair<std::string, double>, workload> loaded;
    const auto path =
        std::filesystem::path(JEFFREYS_SOURCE_DIR) / "../shared/models" / (name + ".safetensors");
    if (!std::filesystem::exists(path)) {
        return nullptr;
    }
    if (!loaded.contains({name, radius})) {
        const jf::model model = jf::load_model(path);
        const jf::matrix points =
            name == "ones" ? typical_points(model, 60)
            : radius > 0
                ? jf::matrix(radius * jf::random_stream(1).normals(180, model.codes.cols()))
                : jf::matrix(model.codes.topRows(180));
        loaded.insert({{name, radius}, {model.decoder, points}});
    }
    return &loaded.at({name, radius});
}

void density(benchmark::State& state, const char* name, double radius) {
    const workload* work = find_workload(name, radius);
    if (work == nullptr) {
        state.SkipWithError("skipped: the reference models are not in ../shared/models");
        return;
    }
    const bool with_gradient = state.range(0) != 0;
    Index weights = 0;
    for (Index k = 1; k < work->decoder.layer_count(); ++k) {
        weights += work->decoder.layers()[k].weight.size();
    }
    time_kernel(
        state, state.range(1) != 0 ? work->decoder.volume_kernel() : work->decoder.volume_kernel(0),
        work->points, with_gradient,
        static_cast<double>((with_gradient ? 4 : 2) * (work->points.cols() + 1) * weights));
}

void every_mode(benchmark::internal::Benchmark* family) {
    family->ArgNames({"gradient", "skip"})->ArgsProduct({{0, 1}, {1, 0}});
    family->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(density, ones, "ones", 0)->Apply(every_mode);
BENCHMARK_CAPTURE(density, digits, "digits", 0)->Apply(every_mode);
BENCHMARK_CAPTURE(density, digits_far, "digits", 1000)->Apply(every_mode);

} // namespace
