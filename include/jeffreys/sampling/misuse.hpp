#pragma once

// Overloads of `sampler` that match only a wrong call, and say what is wrong with it.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/ladders.hpp>
#include <jeffreys/sampling/options.hpp>
#include <jeffreys/sampling/posterior.hpp>

#include <concepts>

namespace jeffreys {
namespace detail {

template <class Target, class Move, class Ladder, class Executor>
concept misused_parts = !(sampler_target<Target> && sampler_move<Move> &&
                          temperature_ladder<Ladder> && executor<Executor>);

template <class Target, class Move, class Ladder, class Executor>
    requires misused_parts<Target, Move, Ladder, Executor>
auto explain_misuse() {
    static_assert(
        sampler_target<Target>,
        "a log density must be copyable and callable as double(const jeffreys::vector&), "
        "or offer values(points, out); a tempered target offers reference() and tempered()");
    static_assert(sampler_move<Move>,
                  "a move must offer propose(point, partners, random, proposal), returning the log "
                  "correction, or advance(context)");
    static_assert(temperature_ladder<Ladder>, "a ladder must offer betas() const, giving a vector");
    static_assert(executor<Executor>,
                  "an executor must offer workers() const and run(count, task) const");
}

} // namespace detail

template <class Target, class Move, class Ladder, class Executor = serial_executor>
    requires detail::misused_parts<Target, Move, Ladder, Executor> &&
             (!std::same_as<Ladder, sampler_options>)
auto sampler(Target /*target*/, Move /*move*/, Ladder /*rungs*/,
             const sampler_options& /*options*/ = {}, Executor /*runner*/ = {}) {
    return detail::explain_misuse<Target, Move, Ladder, Executor>();
}

template <class Target, class Move, class Executor = serial_executor>
    requires detail::misused_parts<Target, Move, ladder, Executor>
auto sampler(Target /*target*/, Move /*move*/, const sampler_options& /*options*/ = {},
             Executor /*runner*/ = {}) {
    return detail::explain_misuse<Target, Move, ladder, Executor>();
}

} // namespace jeffreys
