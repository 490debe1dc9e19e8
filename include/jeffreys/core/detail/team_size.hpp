#pragma once

// A parallel loop ends when its last thread does. If another process holds that thread's core, the
// others spin for a whole time slice, which can be a thousand times the loop's work. So each loop
// is timed, and the team shrinks while it gains nothing.

#include <jeffreys/core/detail/stopwatch.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <ctime>

#ifdef __linux__
#include <sys/resource.h>
#endif

namespace jeffreys::detail {

#if defined(__linux__) && defined(RUSAGE_THREAD)

/// How long this thread's work would have taken on a core of its own: the time that passed, less
/// what it spent waiting for a core. Work that itself waits, as for a file, counts whole.
class work_timer {
public:
    work_timer() {
        // Reading the usage costs as much as a short loop, so a recent reading serves again.
        thread_local usage latest;
        if (started_ - latest.time > brief) {
            latest = usage::now();
        }
        before_ = latest;
    }

    double seconds() const {
        const double passed = stopwatch::now() - started_;
        if (passed < brief) {
            return passed;
        }
        const usage after = usage::now();
        const double lost = (after.time - before_.time) - (after.ran - before_.ran);
        return after.sleeps > before_.sleeps ? passed : std::clamp(passed - lost, 0.0, passed);
    }

private:
    struct usage {
        double time = -infinity;
        double ran = 0;
        long sleeps = 0;

        static usage now() {
            timespec ran{};
            clock_gettime(CLOCK_THREAD_CPUTIME_ID, &ran);
            rusage counts{};
            getrusage(RUSAGE_THREAD, &counts);
            return {stopwatch::now(),
                    static_cast<double>(ran.tv_sec) + 1e-9 * static_cast<double>(ran.tv_nsec),
                    counts.ru_nvcsw};
        }
    };

    static constexpr double brief = 2e-4; // far less than a time slice

    double started_ = stopwatch::now();
    usage before_;
};

#else

using work_timer = stopwatch;

#endif

/// How many threads to use. A team has a credit of time, which grows while it is at least a fifth
/// faster than one thread. When that runs out it loses a quarter of its threads. It tries more
/// after a pause, which doubles with each failure. Times are in seconds.
class team_size {
public:
    /// The size for a loop that starts now.
    Index choose(Index most, double now) {
        if (limit_ < most && now >= next_trial_) {
            limit_ += divide_up(limit_, 3);
            credit_ = trial_credit;
            pause_ = std::min(2 * pause_, longest_pause);
            next_trial_ = now + pause_;
        }
        return std::min(limit_, most);
    }

    /// A loop of `threads` has just taken `passed` for what one thread would have done in `work`.
    void record(Index threads, double work, double passed, double now) {
        credit_ += work - sharing * static_cast<double>(threads) - least_speed_up * passed;
        if (credit_ >= full_credit) {
            credit_ = full_credit;
            pause_ = shortest_pause;
            next_trial_ = std::min(next_trial_, now + pause_);
        }
        if (credit_ < 0) {
            limit_ = threads - divide_up(threads, 4);
            credit_ = trial_credit;
            next_trial_ = now + pause_;
        }
    }

private:
    static constexpr double least_speed_up = 1.2;
    static constexpr double sharing =
        5e-6; // of each thread's work is fetching it from another core
    static constexpr double trial_credit = 0.004; // about one time slice
    static constexpr double full_credit = 0.04;   // outlasts the system's brief interruptions
    static constexpr double shortest_pause = 0.1;
    static constexpr double longest_pause = 1.6;

    Index limit_ = Index{1} << 30;
    double credit_ = 2 * trial_credit; // the first loop also starts the threads
    double pause_ = shortest_pause;
    double next_trial_ = 0;
};

} // namespace jeffreys::detail
