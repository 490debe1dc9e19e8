// The sampler's own cost, on a 10-dimensional Gaussian with 32 walkers and one thread.

#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/sampler.hpp>

#include <benchmark/benchmark.h>

namespace {

namespace jf = jeffreys;

constexpr jf::Index gaussian_walkers = 32;

auto gaussian_sampler(jf::Index rungs) {
    const auto log_prob = [](const jf::vector& x) { return -x.squaredNorm() / 2; };
    return jf::sampler(log_prob, jf::stretch_move{}, jf::geometric_ladder(rungs, 10), {.seed = 1});
}

jf::matrix gaussian_start() { return jf::random_stream(1).normals(gaussian_walkers, 10); }

benchmark::Counter per_second(jf::Index count) {
    return {static_cast<double>(count), benchmark::Counter::kIsIterationInvariantRate};
}

void half_step(benchmark::State& state) {
    auto sampler = gaussian_sampler(1);
    auto walkers = sampler.begin(gaussian_start(), {.warmup = 0, .steps = 0});
    while (state.KeepRunningBatch(200)) {
        walkers.plan.steps += 100;
        sampler.advance(walkers);
    }
    state.counters["proposals/s"] = per_second(gaussian_walkers / 2);
}

void stored_run(benchmark::State& state) {
    constexpr jf::Index steps = 5000;
    auto sampler = gaussian_sampler(1);
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(sampler.run(gaussian_start(), {.warmup = 0, .steps = steps}));
    }
    state.counters["proposals/s"] = per_second(gaussian_walkers * steps);
}

void swap_rungs(benchmark::State& state) {
    auto sampler = gaussian_sampler(6);
    auto walkers = sampler.begin(gaussian_start(), {.warmup = 1000, .steps = 0});
    sampler.advance(walkers);
    jf::detail::rung_swapper swapper;
    jf::random_stream random(1);
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(swapper.swap(walkers, random).data());
    }
    state.counters["offers/s"] = per_second(5 * gaussian_walkers);
}

BENCHMARK(half_step)->Name("sampler/half_step")->UseRealTime();
BENCHMARK(stored_run)->Name("sampler/stored_run")->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(swap_rungs)->Name("sampler/swap")->UseRealTime();

} // namespace
