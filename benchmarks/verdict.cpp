// False alarms: how often `diagnose` rejects a sound chain, of unit normals started in equilibrium.
// An iteration is a seed, and the time is that of the verdict.

#include <jeffreys/sampling/moves/any_move.hpp>
#include <jeffreys/sampling/moves/de_move.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include <benchmark/benchmark.h>

#include <cstdint>

namespace {

namespace jf = jeffreys;

void false_alarms(benchmark::State& state, const jf::any_move& move, jf::Index dimension,
                  jf::Index walkers, const jf::run_plan& plan) {
    const jf::with_gradient normal([](const jf::vector& x, jf::vector& gradient) {
        gradient = -x;
        return -x.squaredNorm() / 2;
    });
    std::uint64_t seed = 0;
    double alarms = 0;
    double sizes = 0;
    for ([[maybe_unused]] auto iteration : state) {
        state.PauseTiming();
        auto sampler = jf::sampler(normal, move, {.seed = ++seed});
        const jf::chain chain =
            sampler.run(jf::random_stream(~seed).normals(walkers, dimension), plan);
        state.ResumeTiming();
        const jf::verdict found = jf::diagnose(chain);
        sizes += found.min_ess;
        if (!found.converged) {
            ++alarms;
            state.SetLabel(found.reasons[0]);
        }
    }
    state.counters["alarms"] = alarms;
    state.counters["min_ess"] = {sizes, benchmark::Counter::kAvgIterations};
}

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage)
#define FALSE_ALARMS(move, dimension, walkers, seeds, ...)                                         \
    BENCHMARK_CAPTURE(false_alarms, move##_##dimension, jf::move##_move{}, dimension, walkers,     \
                      jf::run_plan{__VA_ARGS__})                                                   \
        ->Iterations(seeds)                                                                        \
        ->Unit(benchmark::kMillisecond)

// The ensembles run for about 100 autocorrelation times.
FALSE_ALARMS(hamiltonian, 3, 24, 100, 150, 500, 1);
FALSE_ALARMS(hamiltonian, 30, 24, 100, 150, 500, 1);
FALSE_ALARMS(hamiltonian, 300, 8, 40, 150, 1000, 1);
FALSE_ALARMS(de, 3, 32, 100, 0, 1200, 2);
FALSE_ALARMS(de, 30, 64, 40, 0, 10'000, 25);
FALSE_ALARMS(de, 300, 600, 1, 0, 100'000, 400);
FALSE_ALARMS(stretch, 3, 32, 100, 0, 4000, 8);
FALSE_ALARMS(stretch, 30, 64, 20, 0, 50'000, 125);

} // namespace
