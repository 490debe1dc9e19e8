// The multiply-add peak of all cores in float: the yardstick for the density's GFLOP/s.

#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/core/executors.hpp>

#include <benchmark/benchmark.h>

#include <array>

namespace {

using jeffreys::Index;
using float_pack = jeffreys::detail::pack<float>;

constexpr int chains = jeffreys::detail::register_count * 3 / 4; // enough to hide the latency
constexpr int rounds = 1'000'000;

void multiply_add_in_registers() {
    using namespace jeffreys::detail;
    std::array<float, chains + 1> seeds{};
    benchmark::DoNotOptimize(seeds);
    const float_pack factor = broadcast(seeds[chains] + 0.5F);
    std::array<float_pack, chains> sums;
#pragma GCC unroll 32
    for (int j = 0; j < chains; ++j) {
        sums[j] = broadcast(seeds[j]);
    }
    for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 32
        for (int j = 0; j < chains; ++j) {
            sums[j] = multiply_add<float>(sums[j], factor, factor);
        }
    }
    float_pack total{};
#pragma GCC unroll 32
    for (int j = 0; j < chains; ++j) {
        total += sums[j];
    }
    benchmark::DoNotOptimize(total);
}

void peak(benchmark::State& state) {
    const jeffreys::openmp_executor threads;
    for ([[maybe_unused]] auto iteration : state) {
        threads.run(threads.workers(),
                    [](Index /*task*/, Index /*worker*/) { multiply_add_in_registers(); });
    }
    const double flops = 2.0 * rounds * chains * jeffreys::detail::lanes<float> *
                         static_cast<double>(threads.workers());
    state.counters["GFLOP/s"] = {flops / 1e9, benchmark::Counter::kIsIterationInvariantRate};
}

BENCHMARK(peak)->UseRealTime()->Unit(benchmark::kMillisecond);

} // namespace
