// The kernel matrix of 2,000 points of 5 inputs, for each kind of unit, on one core.
// No branch depends on the variances, so neither does the time.

#include <jeffreys/bayes/limit_kernel.hpp>
#include <jeffreys/core/random.hpp>

#include <benchmark/benchmark.h>

namespace {

namespace jf = jeffreys;

void kernel_matrix(benchmark::State& state, jf::kernel_unit unit) {
    const jf::matrix points = jf::random_stream(1).normals(2000, 5);
    const jf::limit_kernel kernel(jf::kernel_scales{jf::vector::Ones(5), 1, {{unit}}});
    for ([[maybe_unused]] const auto repeat : state) {
        jf::matrix gram = kernel(points);
        benchmark::DoNotOptimize(gram.data());
    }
}

BENCHMARK_CAPTURE(kernel_matrix, erf, jf::kernel_unit::erf)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(kernel_matrix, relu, jf::kernel_unit::relu)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(kernel_matrix, tanh, jf::kernel_unit::tanh)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(kernel_matrix, sigmoid, jf::kernel_unit::sigmoid)->Unit(benchmark::kMillisecond);

} // namespace
