#pragma once

#include <jeffreys/core/executors.hpp>
#include <jeffreys/kernel/detail/network_kernel.hpp>

#include <benchmark/benchmark.h>

#include <vector>

/// Times a batch on all cores, each with a copy of the kernel. `flops` is for one point.
inline void time_kernel(benchmark::State& state, const jeffreys::detail::network_kernel& kernel,
                        const jeffreys::matrix& points, bool with_gradient, double flops) {
    using jeffreys::Index;
    const jeffreys::openmp_executor threads;
    const Index workers = threads.workers();
    const Index count = points.rows();
    std::vector kernels(workers, kernel);
    jeffreys::vector values(count);
    jeffreys::matrix gradients = points;
    const auto evaluate_slice = [&](Index slice, Index worker) {
        const Index first = slice * count / workers;
        const Index size = (slice + 1) * count / workers - first;
        if (with_gradient) {
            kernels[worker].values_and_gradients(points.middleRows(first, size),
                                                 values.segment(first, size),
                                                 gradients.middleRows(first, size));
        } else {
            kernels[worker].values(points.middleRows(first, size), values.segment(first, size));
        }
    };
    threads.run(workers, evaluate_slice); // the first call takes the scratch space
    Index careful = 0;
    for (const auto& used : kernels) {
        careful += used.careful_count();
    }
    for ([[maybe_unused]] auto iteration : state) {
        threads.run(workers, evaluate_slice);
    }
    constexpr auto rate = benchmark::Counter::kIsIterationInvariantRate;
    state.counters["GFLOP/s"] = {flops * static_cast<double>(count) / 1e9, rate};
    state.counters["points/s"] = {static_cast<double>(count), rate};
    state.counters["careful_share"] = static_cast<double>(careful) / static_cast<double>(count);
}
