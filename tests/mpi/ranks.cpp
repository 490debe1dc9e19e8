// Usage: mpi_ranks FOLDER STEPS THREADS [FAILING_RANK [early]]. Starts or resumes a tempered run
// with gradients and blobs. With 0 threads it uses the serial executor.

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/mpi_executor.hpp>
#include <jeffreys/run/run_folder.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/moves/mixture.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>

#include <iostream>
#include <stdexcept>
#include <string>

namespace jf = jeffreys;

int main(int argc, char** argv) try {
    const jf::mpi_environment mpi;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const bool failing = argc > 4 && std::stoi(argv[4]) == rank;
    const jf::with_gradient likelihood(
        [failing, calls = 0](const jf::vector& x, jf::vector& gradient) mutable {
            if (failing && ++calls == 100) {
                throw std::runtime_error("the solver gave up");
            }
            gradient = -x;
            return jf::with_blob<2>{-x.squaredNorm() / 2, {x.sum(), x.prod()}};
        });
    const jf::box prior(3, -3, 3);
    const auto run_with = [&](const auto& executor) {
        auto sampler = jf::sampler(jf::posterior(prior, likelihood),
                                   jf::mixture(jf::weighted(1, jf::stretch_move{}),
                                               jf::weighted(1, jf::hamiltonian_move{})),
                                   jf::ladder{1, 0.3, 0}, {.seed = 1}, executor);
        if constexpr (requires { sampler.serve(); }) {
            if (!executor.is_root()) {
                return sampler.serve();
            }
        }
        jf::run_to_folder(argv[1], sampler, jf::draw_start(prior, 7, 1),
                          {.warmup = 10, .steps = std::stoi(argv[2])},
                          {.resume = true, .notices = nullptr});
    };
    if (const int threads = std::stoi(argv[3]); threads == 0) {
        run_with(jf::serial_executor{});
    } else {
        const jf::mpi_executor executor(threads);
        if (failing && argc > 5) {
            throw std::runtime_error("the data are missing");
        }
        run_with(executor);
    }
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
