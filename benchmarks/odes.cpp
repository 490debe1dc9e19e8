// Boehm's stiff model on one thread: a plain solve, a log volume and a second derivative, all at
// the default tolerance. `points` is 1 for the best fit, and 60 for all the reference points.

#include <jeffreys/density/jeffreys_density.hpp>

#include <support/boehm.hpp>

#include <benchmark/benchmark.h>

#include <filesystem>

namespace {

enum class ode_work { solve, log_volume, second_derivative };

void boehm(benchmark::State& state, ode_work work) {
    if (!std::filesystem::exists(testing::boehm::file("boehm.csv"))) {
        state.SkipWithError("skipped: Boehm's data are not in ../shared/mechanistic");
        return;
    }
    const jeffreys::matrix points = testing::boehm::points().topRows(state.range(0));
    const auto decoder = testing::boehm::decoder();
    const jeffreys::jeffreys_density density(testing::boehm::weighted());
    const jeffreys::vector direction = jeffreys::vector::LinSpaced(6, -1, 1);
    for ([[maybe_unused]] auto iteration : state) {
        for (const auto row : points.rowwise()) {
            const jeffreys::vector point = row;
            benchmark::DoNotOptimize(work == ode_work::solve ? decoder.output(point)[0]
                                     : work == ode_work::log_volume
                                         ? density(point)
                                         : decoder.second_derivative(point, direction)[0]);
        }
    }
    state.counters["points/s"] = {static_cast<double>(points.rows()),
                                  benchmark::Counter::kIsIterationInvariantRate};
}

void both_sets(benchmark::internal::Benchmark* family) {
    family->ArgName("points")->Arg(1)->Arg(60)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(boehm, solve, ode_work::solve)->Apply(both_sets);
BENCHMARK_CAPTURE(boehm, log_volume, ode_work::log_volume)->Apply(both_sets);
BENCHMARK_CAPTURE(boehm, second_derivative, ode_work::second_derivative)->Apply(both_sets);

} // namespace
