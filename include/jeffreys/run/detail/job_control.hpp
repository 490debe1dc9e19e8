#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/stopwatch.hpp>
#include <jeffreys/sampling/stop_on_signal.hpp>

#include <optional>

namespace jeffreys::detail {

/// When any long job stops. It asks `reason` at each point from which it can resume, and saves
/// before it stops. If it heeds signals and reaches no such point in time, `interrupted` is thrown.
class job_control {
public:
    explicit job_control(bool heeds_signals, double wall_time = infinity,
                         double checkpoint_every = 0)
        : wall_time_(wall_time), scope_(heeds_signals) {
        require(wall_time > 0, "--wall-time is ", wall_time, "; give a positive number");
        require(checkpoint_every >= 0, "--checkpoint-every is ", checkpoint_every,
                "; give 0 or a positive number");
        if (heeds_signals) {
            signals_.emplace();
        }
    }

    stop_reason reason() const {
        return signals_ && stop_on_signal::received() != 0 ? stop_reason::signal
               : watch_.seconds() >= wall_time_            ? stop_reason::wall_time
                                                           : stop_reason::none;
    }

    /// Leaves the work of `until_stopped`, if there is a reason to.
    void stop_if_due() const {
        if (const stop_reason due = reason(); due != stop_reason::none) {
            throw job_stopped(due);
        }
    }

    /// Calls `work`, and returns why it ended: `steps` if it ran to its end.
    template <std::invocable Work>
    static stop_reason until_stopped(const Work& work) {
        try {
            work();
            return stop_reason::steps;
        } catch (const job_stopped& stop) {
            return stop.reason;
        } catch (const interrupted&) {
            return stop_reason::signal;
        }
    }

private:
    struct job_stopped : std::exception {
        explicit job_stopped(stop_reason cause) : reason(cause) {}
        stop_reason reason;
    };

    double wall_time_;
    stopwatch watch_;
    std::optional<stop_on_signal> signals_;
    interruption_scope scope_;
};

} // namespace jeffreys::detail
