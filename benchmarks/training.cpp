// An epoch of fine-tuning the 784-1000-500-250-30 autoencoder with Adam, on 10,000 examples in
// batches of 100, on all cores.

#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/training/autoencoder.hpp>

#include <benchmark/benchmark.h>

#include <chrono>
#include <vector>

namespace {

namespace jf = jeffreys;

void training_epoch(benchmark::State& state) {
    using clock = std::chrono::steady_clock;
    const jf::matrix data = jf::random_stream(1).normals(10'000, 784).array().sin().square();
    jf::autoencoder_options options = jf::sda_options();
    options.pretraining.epochs = 0;
    options.fine_tuning.epochs = 2; // the second is timed
    for ([[maybe_unused]] const auto repeat : state) {
        std::vector<clock::time_point> ends;
        jf::train_autoencoder(data, jf::matrix(), options, jf::openmp_executor(),
                              [&](const jf::epoch_report&) { ends.push_back(clock::now()); });
        state.SetIterationTime(std::chrono::duration<double>(ends[1] - ends[0]).count());
    }
    state.counters["examples/s"] = {static_cast<double>(data.rows()),
                                    benchmark::Counter::kIsIterationInvariantRate};
}

BENCHMARK(training_epoch)->UseManualTime()->Iterations(1)->Unit(benchmark::kMillisecond);

} // namespace
