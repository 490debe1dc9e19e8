#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <concepts>
#include <cstdlib>
#include <exception>

#ifdef _OPENMP
#include <jeffreys/core/detail/stopwatch.hpp>
#include <jeffreys/core/detail/team_size.hpp>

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

/// OpenMP keeps a team for each thread that starts loops, whichever executor asks.
inline team_size& own_team() {
    thread_local team_size team;
    return team;
}

/// Whether OMP_DYNAMIC forbids using fewer threads than were asked for.
inline bool team_is_fixed() {
    return std::getenv("OMP_DYNAMIC") != nullptr && omp_get_dynamic() == 0;
}

/// LLVM's idle threads spin for 200 ms by default, on a core that may be needed. After a loop that
/// starts while this lives they sleep within 1 ms, much as GNU's do unasked.
class brief_spinning {
#ifdef KMP_VERSION_MAJOR
public:
    brief_spinning() {
        if (is_default_) {
            kmp_set_blocktime(1);
        }
    }
    brief_spinning(const brief_spinning&) = delete;
    brief_spinning& operator=(const brief_spinning&) = delete;

    ~brief_spinning() {
        if (is_default_) {
            kmp_set_blocktime(default_milliseconds);
        }
    }

private:
    static constexpr int default_milliseconds = 200;
    bool is_default_ = kmp_get_blocktime() == default_milliseconds;
#endif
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

/// Runs tasks on OpenMP threads, and on fewer while more gain nothing, as when other processes hold
/// the cores. In a build without OpenMP it has one thread and refuses more.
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
        if (fixed_) {
            share(0, count, threads_, task);
            return;
        }
        detail::team_size& team = detail::own_team();
        double started = detail::stopwatch::now();
        Index threads = team.choose(threads_, started);
        Index done = 0;
        if (threads == 1) {
            done = begin_alone(count, task, started);
            if (done == count) {
                return;
            }
            threads = threads_;
            started = detail::stopwatch::now();
        }
        const double work = share(done, count, threads, task);
        const double now = detail::stopwatch::now();
        if (done == 0) {
            team.record(threads, work, now - started, now);
        }
#endif
    }

private:
#ifdef _OPENMP
    /// Runs tasks until they prove so long that a lost time slice would not matter, and returns how
    /// many it ran. It reads the clock after 1, 2, 4, ... of them.
    template <std::invocable<Index, Index> Task>
    static Index begin_alone(Index count, const Task& task, double started) {
        constexpr double long_loop = 0.1; // seconds
        const detail::single_threaded alone;
        for (Index done = 1; done <= count; ++done) {
            task(done - 1, Index{0});
            if (done + 1 < count && (done & (done - 1)) == 0 &&
                detail::stopwatch::now() - started > long_loop) {
                return done;
            }
        }
        return count;
    }

    /// Runs the tasks from `first` on, and returns the seconds that one thread would have taken.
    template <std::invocable<Index, Index> Task>
    static double share(Index first, Index count, Index threads, const Task& task) {
        std::exception_ptr failure;
        Index failed_task = count;
        double work = 0;
        [[maybe_unused]] const detail::brief_spinning spinning;
#pragma omp parallel num_threads(threads)
        {
            const detail::work_timer timer;
#pragma omp for schedule(dynamic) nowait
            for (Index i = first; i < count; ++i) {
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
            const double own = timer.seconds();
#pragma omp atomic
            work += own;
        }
        if (failure) {
            std::rethrow_exception(failure);
        }
        return work;
    }

    bool fixed_ = detail::team_is_fixed();
#endif
    Index threads_;
};

static_assert(executor<serial_executor> && executor<openmp_executor>);

} // namespace jeffreys
