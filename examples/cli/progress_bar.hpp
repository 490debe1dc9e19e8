#pragma once

#include <jeffreys/run/job_monitor.hpp>

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <sstream>
#include <string>
#include <utility>

namespace cli {

inline std::string duration_text(double seconds) {
    const auto whole = std::llround(seconds);
    if (whole < 60) {
        return std::to_string(whole) + " s";
    }
    const auto both = [](long long count, const char* unit, const char* smaller) {
        return std::to_string(count / 60) + unit + std::to_string(count % 60) + smaller;
    };
    return whole < 3600 ? both(whole, " min ", " s") : both(whole / 60, " h ", " min");
}

/// Draws a job's progress on standard error: a bar on a terminal, rare lines elsewhere.
class progress_bar {
public:
    progress_bar() = default;
    progress_bar(const progress_bar&) = delete;
    progress_bar& operator=(const progress_bar&) = delete;
    ~progress_bar() { erase(); }

    /// For a job to report to. Its notices go to standard error, and its plans to standard output.
    jeffreys::job_monitor monitor() {
        return {.notices = &notices_,
                .plans = &std::cout,
                .progress = [this](const char* stage, auto done, auto total) {
                    show(stage, done, total);
                }};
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

    /// Passes each notice to standard error when it is flushed, in place of the bar.
    struct notice_buffer : std::stringbuf {
        explicit notice_buffer(progress_bar& owner) : bar(owner) {}

        int sync() override {
            bar.erase();
            std::cerr << str();
            str("");
            return 0;
        }

        progress_bar& bar;
    };

    void show(const char* stage, jeffreys::Index done, jeffreys::Index total) {
        const auto now = clock::now();
        if (label_ != stage) { // a resumed stage does not start at 0
            label_ = stage;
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

    void draw(double share, double seconds_left) {
        const auto status = std::to_string(static_cast<int>(100 * share)) + "%, " +
                            duration_text(seconds_left) + " left";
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
    jeffreys::Index first_done_ = 0;
    clock::time_point started_;
    clock::time_point drawn_;
    notice_buffer buffer_{*this};
    std::ostream notices_{&buffer_};
};

} // namespace cli
