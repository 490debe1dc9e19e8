#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/state.hpp>

#include <array>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <string>
#include <type_traits>

namespace jeffreys {

enum class stop_reason { none, steps, wall_time, target_ess, signal, observer };

inline std::string to_string(stop_reason reason) {
    constexpr std::array names{"none", "steps", "wall_time", "target_ess", "signal", "observer"};
    return names.at(static_cast<std::size_t>(reason));
}

/// Stops after the first step that ends more than `limit` after this object was made.
class stop_after {
public:
    explicit stop_after(std::chrono::duration<double> limit) : limit_(limit) {}

    stop_reason operator()(const sampler_state& /*state*/) const {
        return std::chrono::steady_clock::now() - started_ >= limit_ ? stop_reason::wall_time
                                                                     : stop_reason::none;
    }

private:
    std::chrono::duration<double> limit_;
    std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

static_assert(observer<stop_after>);

namespace detail {

template <class... Views, std::invocable<const Views&...> Observer>
stop_reason notify(Observer& watcher, const Views&... views) {
    using result = std::invoke_result_t<Observer&, const Views&...>;
    if constexpr (std::is_void_v<result>) {
        watcher(views...);
        return stop_reason::none;
    } else if constexpr (std::same_as<result, bool>) {
        return watcher(views...) ? stop_reason::observer : stop_reason::none;
    } else {
        static_assert(std::same_as<result, stop_reason>,
                      "an observer returns nothing, a stop_reason, or true to stop");
        return watcher(views...);
    }
}

/// Calls every observer, and returns the first reason to stop.
template <observer... Observers>
stop_reason notify_all([[maybe_unused]] const sampler_state& state, Observers&&... observers) {
    stop_reason first = stop_reason::none;
    for (const stop_reason reason : {first, notify(observers, state)...}) {
        first = first == stop_reason::none ? reason : first;
    }
    return first;
}

/// Lets an observer see the chain, if it asks for it.
template <chain_source Chain, observer_of<Chain> Observer>
auto watching(const Chain& recorded, Observer& watcher) {
    return [&](const sampler_state& state) {
        if constexpr (observer<Observer>) {
            return notify(watcher, state);
        } else {
            return notify(watcher, state, recorded);
        }
    };
}

} // namespace detail
} // namespace jeffreys
