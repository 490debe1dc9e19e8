#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <concepts>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace jeffreys {

#ifdef _OPENMP
namespace detail {

/// Outside a parallel region Eigen threads a large product itself, and then sums in another order.
class single_threaded {
public:
    single_threaded() { omp_set_num_threads(1); }
    single_threaded(const single_threaded&) = delete;
    single_threaded& operator=(const single_threaded&) = delete;
    ~single_threaded() { omp_set_num_threads(before_); }

private:
    int before_ = omp_get_max_threads();
};

} // namespace detail
#endif

struct serial_executor {
    static Index workers() { return 1; }

    template <std::invocable<Index, Index> Task>
    static void run(Index count, const Task& task) {
        for (Index i = 0; i < count; ++i) {
            task(i, Index{0});
        }
    }
};

/// Runs tasks on OpenMP threads. In a build without OpenMP it has one thread and refuses more.
class openmp_executor {
public:
    static constexpr Index max_threads = 4096;

    /// 0 asks for OpenMP's default: OMP_NUM_THREADS, or every core.
    explicit openmp_executor(Index threads = 0) : threads_(threads) {
        detail::require(threads >= 0 && threads <= max_threads, "the thread count is ", threads,
                        "; give 1 to ", max_threads, ", or 0 for every core");
#ifdef _OPENMP
        threads_ = threads > 0 ? threads : omp_get_max_threads();
#else
        detail::require(threads <= 1, threads,
                        " threads were asked for, but this build has no OpenMP; compile with "
                        "-fopenmp (with Apple's clang, first run: brew install libomp)");
        threads_ = 1;
#endif
    }

    Index workers() const { return threads_; }

    template <std::invocable<Index, Index> Task>
    void run(Index count, const Task& task) const {
#ifndef _OPENMP
        serial_executor::run(count, task);
#else
        if (threads_ == 1 || count <= 1) {
            const detail::single_threaded alone;
            serial_executor::run(count, task);
            return;
        }
        std::exception_ptr failure;
        Index failed_task = count;
#pragma omp parallel for schedule(dynamic) num_threads(threads_)
        for (Index i = 0; i < count; ++i) {
            try {
                task(i, Index{omp_get_thread_num()});
            } catch (...) {
#pragma omp critical(jeffreys_failure)
                if (i < failed_task) {
                    failed_task = i;
                    failure = std::current_exception();
                }
            }
        }
        if (failure) {
            std::rethrow_exception(failure);
        }
#endif
    }

private:
    Index threads_;
};

static_assert(executor<serial_executor> && executor<openmp_executor>);

} // namespace jeffreys
