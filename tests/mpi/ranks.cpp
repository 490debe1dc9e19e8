// Usage: mpi_ranks FOLDER STEPS THREADS [WORD...]. Starts or resumes a tempered run with gradients
// and blobs. With 0 threads it uses the serial executor. The words:
//   fail=RANK, early=RANK   that rank throws in its density, or before it
//   init, init_thread       the program starts and ends MPI itself
//   finalize_first          it ends MPI while the executor lives
//   environment             it makes an mpi_environment too
//   dismiss                 it sends messages of its own while the executor lives
//   pause                   at step 20 the root prints each rank's process id, and awaits a signal
//   late                    the root's density outlasts that signal, and is interrupted
//   unheeded                the root has no stop_on_signal

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/mpi_executor.hpp>
#include <jeffreys/run/run_folder.hpp>
#include <jeffreys/sampling/moves/guided_move.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/moves/mixture.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/stop_on_signal.hpp>

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace jf = jeffreys;

int main(int argc, char** argv) try {
    const auto has = [&](const std::string& word) {
        return std::find(argv + 4, argv + argc, word) != argv + argc;
    };
    const bool own_mpi = has("init") || has("init_thread");
    if (has("init")) {
        MPI_Init(&argc, &argv);
    } else if (int provided = 0; own_mpi) {
        MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    }
    std::optional<jf::mpi_environment> mpi;
    if (!own_mpi || has("environment")) {
        mpi.emplace();
    }
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int process = getpid();
    std::vector<int> processes(size);
    MPI_Gather(&process, 1, MPI_INT, processes.data(), 1, MPI_INT, 0, MPI_COMM_WORLD);

    const bool failing = has("fail=" + std::to_string(rank));
    const bool late = has("late");
    const jf::detail::interruption_scope as_in_a_job(late);
    const jf::with_gradient likelihood(
        [failing, late, calls = 0](const jf::vector& x, jf::vector& gradient) mutable {
            while (late && jf::stop_on_signal::received() != 0) {
                std::this_thread::sleep_for(std::chrono::milliseconds(10));
                jf::detail::interruption_point();
            }
            if (failing && ++calls == 100) {
                throw std::runtime_error("the solver gave up");
            }
            gradient = -x;
            return jf::with_blob<2>{-x.squaredNorm() / 2, {x.sum(), x.prod()}};
        });
    const jf::with_gradient guide([](const jf::vector& x, jf::vector& gradient) {
        gradient = -0.8 * x;
        return x.dot(gradient) / 2;
    });
    const jf::box prior(3, -3, 3);
    // The signal comes in mid-step, so the root needs the others once more before it can stop.
    bool signalled = false;
    const auto pause = [&](const jf::sampler_state& state) {
        if (signalled) {
            return jf::stop_reason::signal;
        }
        if (has("pause") && state.step == 20) {
            for (const int id : processes) {
                std::cout << id << ' ';
            }
            std::cout << '\n' << std::flush;
            while (jf::stop_on_signal::received() == 0) {
                std::this_thread::sleep_for(std::chrono::milliseconds(10));
            }
            signalled = true;
        }
        return jf::stop_reason::none;
    };
    std::optional<jf::stop_on_signal> signals;
    const auto run_with = [&](const auto& executor) {
        auto sampler = jf::sampler(jf::posterior(prior, likelihood),
                                   jf::mixture(jf::weighted(1, jf::stretch_move{}),
                                               jf::weighted(1, jf::hamiltonian_move{}),
                                               jf::weighted(1, jf::guided_move(guide))),
                                   jf::ladder{1, 0.3, 0}, {.seed = 1}, executor);
        if constexpr (requires { sampler.serve(); }) {
            if (!executor.is_root()) {
                return sampler.serve();
            }
        }
        if (!has("unheeded")) {
            signals.emplace();
        }
        jf::run_to_folder(argv[1], sampler, jf::draw_start(prior, 7, 1),
                          {.warmup = 10, .steps = std::stoi(argv[2])},
                          {.resume = true, .notices = nullptr}, pause);
    };
    if (const int threads = std::stoi(argv[3]); threads == 0) {
        run_with(jf::serial_executor{});
    } else {
        const jf::mpi_executor executor(threads);
        if (has("early=" + std::to_string(rank))) {
            throw std::runtime_error("the data are missing");
        }
        run_with(executor);
        if (has("dismiss")) {
            executor.dismiss();
            MPI_Barrier(MPI_COMM_WORLD);
        }
        if (has("finalize_first")) {
            MPI_Finalize();
        }
    }
    if (own_mpi && !has("finalize_first")) {
        mpi.reset();
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Finalize();
    }
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
