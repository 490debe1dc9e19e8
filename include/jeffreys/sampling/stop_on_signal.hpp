#pragma once

// Opt-in, and POSIX only: the library installs no signal handler unless this observer is made.

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/sampling/observers.hpp>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstddef>

namespace jeffreys {

/// While it lives, SIGINT and SIGTERM end the run after the current step. Launchers often deliver a
/// signal twice, so only one that comes over two seconds after the first ends the process as usual.
/// The earlier handlers come back when it dies.
class stop_on_signal {
public:
    stop_on_signal() {
        latest = 0;
        detail::signal_time = 0;
        struct sigaction action{};
        action.sa_handler = receive;
        action.sa_flags = shared ? 0 : SA_RESTART;
        sigemptyset(&action.sa_mask);
        for (std::size_t i = 0; i < signals.size(); ++i) {
            sigaction(signals[i], &action, &earlier_[i]);
            if (const handler host = earlier_[i].sa_handler; host != receive) {
                const bool plain = (earlier_[i].sa_flags & SA_SIGINFO) == 0;
                hosts[i] = shared && plain && host != SIG_DFL && host != SIG_IGN ? host : nullptr;
            }
        }
    }
    stop_on_signal(const stop_on_signal&) = delete;
    stop_on_signal& operator=(const stop_on_signal&) = delete;

    ~stop_on_signal() {
        for (std::size_t i = 0; i < signals.size(); ++i) {
            sigaction(signals[i], &earlier_[i], nullptr);
        }
    }

    /// The signal's number, or 0.
    static int received() { return latest; }

    /// For a host such as an interpreter: from now on its own handlers hear of the signals too, and
    /// a second one does not end it.
    static void share_with_host() { shared = true; }

    stop_reason operator()(const sampler_state& /*state*/) const {
        return received() != 0 ? stop_reason::signal : stop_reason::none;
    }

private:
    using handler = void (*)(int);

    static void receive(int number) {
        detail::signal_clock::rep none = 0;
        detail::signal_time.compare_exchange_strong(
            none, detail::signal_clock::now().time_since_epoch().count());
        const bool again = latest.exchange(number) == number;
        if (const handler host = hosts[number == signals[0] ? 0 : 1]) {
            host(number);
        } else if (again && detail::time_since_signal() > std::chrono::seconds(2)) {
            std::signal(number, SIG_DFL);
            std::raise(number);
        }
    }

    static constexpr std::array signals{SIGINT, SIGTERM};
    static inline std::atomic<int> latest = 0;
    static inline std::atomic<bool> shared = false;
    static inline std::array<std::atomic<handler>, signals.size()> hosts{};
    std::array<struct sigaction, signals.size()> earlier_{};
};

static_assert(observer<stop_on_signal> && std::atomic<int>::is_always_lock_free &&
              decltype(detail::signal_time)::is_always_lock_free);

} // namespace jeffreys
