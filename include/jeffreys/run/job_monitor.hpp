#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executor_view.hpp>

#include <functional>
#include <iostream>

namespace jeffreys {

/// Where a job tells what it does. Either stream may be null.
struct job_monitor {
    std::ostream* notices = &std::clog; ///< Warnings, and what it found or assumed.
    std::ostream* plans = nullptr;      ///< What it is about to do.
    /// Called on the caller's thread. A stage may end before its total.
    std::function<void(const char* stage, Index done, Index total)> progress{};
};

namespace detail {

template <printable... Parts>
void say(std::ostream* stream, const Parts&... parts) {
    if (stream != nullptr) {
        *stream << text(parts..., '\n') << std::flush;
    }
}

inline progress_function stage_of(const job_monitor& monitor, const char* name) {
    return [&monitor, name](Index done, Index total) {
        if (monitor.progress) {
            monitor.progress(name, done, total);
        }
    };
}

} // namespace detail

} // namespace jeffreys
