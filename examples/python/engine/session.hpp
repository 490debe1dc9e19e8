#pragma once

// All that the library calls in Python. Jobs run without the interpreter's lock, and each call
// takes it. An exception there is kept whole, and ends the job; Python raises it afterwards.

#include "arrays.hpp"

#include <jeffreys/run/job_monitor.hpp>
#include <jeffreys/sampling/stop_on_signal.hpp>

#include <chrono>
#include <exception>
#include <memory>
#include <sstream>

namespace engine {

/// A Python object that may be copied and dropped without the lock.
using held_object = std::shared_ptr<const py::object>;

inline held_object hold(py::object some) {
    return {new py::object(std::move(some)), [](const py::object* held) {
                const py::gil_scoped_acquire lock;
                delete held;
            }};
}

class session {
public:
    /// With `heeds`, SIGINT and SIGTERM stop a job, and reach Python's handlers too.
    session(py::object notice, py::object progress, bool heeds)
        : heeds_signals(heeds), notice_(hold(std::move(notice))),
          progress_(hold(std::move(progress))) {
        jf::stop_on_signal::share_with_host();
        if (heeds) {
            const jf::stop_on_signal clearing;
        }
    }

    const bool heeds_signals;
    bool rejects_failures = false; ///< A model's exception is then a failure at that point alone.

    int signal() const { return heeds_signals ? jf::stop_on_signal::received() : 0; }

    /// Calls `work` with the lock. `of_model` says whether its exceptions may be rejected.
    template <std::invocable Work>
    auto call(const Work& work, bool of_model = true) {
        const py::gil_scoped_acquire lock;
        if (!pending_) {
            try {
                return work();
            } catch (const py::error_already_set& raised) {
                is_interrupt_ = !raised.matches(PyExc_Exception);
                if (of_model && rejects_failures && !is_interrupt_) {
                    throw jf::error(raised.what());
                }
                pending_ = std::current_exception();
            } catch (const py::builtin_exception&) {
                pending_ = std::current_exception();
            }
        }
        if (is_interrupt_) {
            throw jf::interrupted();
        }
        throw jf::fatal_error("a Python function raised an exception");
    }

    void raise_pending() {
        is_interrupt_ = false;
        if (const std::exception_ptr thrown = std::exchange(pending_, nullptr)) {
            std::rethrow_exception(thrown);
        }
    }

    /// Python hears of progress ten times a second, which also lets it run its signal handlers.
    jf::job_monitor monitor() {
        return {.notices = &notices_,
                .plans = &notices_,
                .progress = [this](const char* stage, jf::Index done, jf::Index total) {
                    const auto now = std::chrono::steady_clock::now();
                    if (now - shown_ > std::chrono::milliseconds(100)) {
                        shown_ = now;
                        call([&] { (*progress_)(stage, done, total); }, false);
                    }
                }};
    }

private:
    struct notice_buffer : std::stringbuf {
        explicit notice_buffer(session& whose) : owner(whose) {}

        // The stream swallows an exception, which is pending all the same.
        int sync() override {
            const std::string words = str();
            str("");
            owner.call([&] { (*owner.notice_)(py::bytes(words)); }, false);
            return 0;
        }

        session& owner;
    };

    held_object notice_;
    held_object progress_;
    std::exception_ptr pending_;
    bool is_interrupt_ = false;
    std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
    notice_buffer buffer_{*this};
    std::ostream notices_{&buffer_};
};

using shared_session = std::shared_ptr<session>;

/// Runs `work` while other Python threads may.
template <std::invocable Work>
auto unlocked(const Work& work) {
    const py::gil_scoped_release released;
    return work();
}

} // namespace engine
