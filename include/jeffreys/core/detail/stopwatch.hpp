#pragma once

#include <chrono>

namespace jeffreys::detail {

class stopwatch {
public:
    /// Seconds since some fixed moment.
    static double now() {
        return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
            .count();
    }

    double seconds() const { return now() - started_; }

    /// Starts again if this many seconds have passed, and says whether they had.
    bool lap(double length) {
        const bool passed = seconds() >= length;
        if (passed) {
            started_ = now();
        }
        return passed;
    }

private:
    double started_ = now();
};

} // namespace jeffreys::detail
