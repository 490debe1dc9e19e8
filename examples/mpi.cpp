// A costly likelihood on many ranks: mpirun -n 2 example_mpi

#include <jeffreys/core/mpi_executor.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/sampler.hpp>

#include <chrono>
#include <iostream>

namespace jf = jeffreys;
using clock_type = std::chrono::steady_clock;

// Stands for a simulation that keeps a core busy for 1 ms.
double costly_log_prob(const jf::vector& x) {
    const auto done = clock_type::now() + std::chrono::milliseconds(1);
    while (clock_type::now() < done) {
    }
    return -x.squaredNorm() / 2;
}

int main() {
    const jf::mpi_environment mpi;
    const jf::mpi_executor ranks(/*threads=*/1);
    auto sampler = jf::sampler(costly_log_prob, jf::stretch_move{}, {.seed = 1}, ranks);
    if (!ranks.is_root()) {
        sampler.serve();
        return 0;
    }
    const auto started = clock_type::now();
    const auto chain =
        sampler.run(jf::random_stream(1).normals(32, 10), {.warmup = 0, .steps = 50});

    const std::chrono::duration<double> seconds = clock_type::now() - started;
    std::cout << ranks.ranks()
              << " ranks: " << static_cast<double>(chain.state.evaluations) / seconds.count()
              << " evaluations per second\n";
}
