#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <string>
#include <utility>

namespace cli {

inline std::string duration_text(double seconds) {
    const auto whole = std::llround(seconds);
    if (whole < 60) {
        return jeffreys::detail::text(whole, " s");
    }
    return whole < 3600 ? jeffreys::detail::text(whole / 60, " min ", whole % 60, " s")
                        : jeffreys::detail::text(whole / 3600, " h ", whole / 60 % 60, " min");
}

/// A progress callback that draws on standard error: a bar on a terminal, rare lines elsewhere.
class progress_bar {
public:
    explicit progress_bar(std::string label) : label_(std::move(label)) {}
    progress_bar(const progress_bar&) = delete;
    progress_bar& operator=(const progress_bar&) = delete;
    ~progress_bar() { erase(); }

    void operator()(jeffreys::Index done, jeffreys::Index total) {
        const auto now = clock::now();
        if (first_done_ < 0) { // a resumed job does not start at 0
            first_done_ = done;
            started_ = drawn_ = now;
        }
        if (done >= total) {
            erase();
        } else if (done > first_done_ && seconds(now - drawn_).count() >= (terminal_ ? 0.2 : 30)) {
            drawn_ = now;
            draw(static_cast<double>(done) / static_cast<double>(total),
                 seconds(now - started_).count() * static_cast<double>(total - done) /
                     static_cast<double>(done - first_done_));
        }
    }

    /// Clears the bar, so that other text can be printed.
    void erase() {
        if (std::exchange(visible_, false)) {
            std::cerr << "\r\033[K" << std::flush;
        }
    }

private:
    using clock = std::chrono::steady_clock;
    using seconds = std::chrono::duration<double>;

    void draw(double share, double seconds_left) {
        const auto status = jeffreys::detail::text(static_cast<int>(100 * share), "%, ",
                                                   duration_text(seconds_left), " left");
        if (!terminal_) {
            std::cerr << label_ << ": " << status << '\n';
            return;
        }
        std::string bar(30, '-');
        std::fill_n(bar.begin(), static_cast<int>(share * 30), '#');
        std::cerr << '\r' << label_ << " [" << bar << "] " << status << "\033[K" << std::flush;
        visible_ = true;
    }

    std::string label_;
    bool terminal_ = isatty(STDERR_FILENO) != 0;
    bool visible_ = false;
    jeffreys::Index first_done_ = -1;
    clock::time_point started_;
    clock::time_point drawn_;
};

} // namespace cli
