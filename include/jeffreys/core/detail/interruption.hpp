#pragma once

// How a job stops within two seconds of a signal. It first has a moment to reach a point from which
// it can resume. After that, the next interruption_point() in any long loop throws.

#include <jeffreys/core/error.hpp>

#include <atomic>
#include <chrono>
#include <utility>

namespace jeffreys::detail {

using signal_clock = std::chrono::steady_clock;

/// When the signal came, in ticks of the clock, or 0. `stop_on_signal` sets it.
inline std::atomic<signal_clock::rep> signal_time = 0;
inline thread_local bool interruptible = false;

inline signal_clock::duration time_since_signal() {
    return signal_clock::now().time_since_epoch() - signal_clock::duration(signal_time.load());
}

/// While it lives, says whether this thread, and the tasks that it hands out, may be interrupted.
class interruption_scope {
public:
    explicit interruption_scope(bool allowed) : before_(std::exchange(interruptible, allowed)) {}
    interruption_scope(const interruption_scope&) = delete;
    interruption_scope& operator=(const interruption_scope&) = delete;
    ~interruption_scope() { interruptible = before_; }

private:
    bool before_;
};

[[gnu::cold, gnu::noinline]] inline void interrupt_if_late() {
    if (interruptible && time_since_signal() >= std::chrono::milliseconds(700)) {
        throw interrupted();
    }
}

inline void interruption_point() {
    if (signal_time.load(std::memory_order_relaxed) != 0) [[unlikely]] {
        interrupt_if_late();
    }
}

} // namespace jeffreys::detail
