#pragma once

// What moves, ladders and observers must offer; docs/concepts.md has the contracts.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/partners.hpp>
#include <jeffreys/sampling/periods.hpp>
#include <jeffreys/sampling/state.hpp>

#include <concepts>
#include <span>
#include <string>
#include <type_traits>

namespace jeffreys {

/// `evaluate(proposals, rows)` fills in both terms at those rows of a set with the state's layout.
template <class Evaluator>
concept batch_evaluator =
    requires(Evaluator& evaluator, walker_set& proposals, std::span<const Index> rows) {
        evaluator.evaluate(proposals, rows);
        requires executor<std::remove_cvref_t<decltype(evaluator.runner())>>;
        { Evaluator::differentiable } -> std::convertible_to<bool>;
    };

/// What a move works on during one step.
template <batch_evaluator Evaluator>
struct step_context {
    sampler_state& state;
    Evaluator& evaluator;
    random_stream& random;
    std::span<const period> periods;
    matrix_ref tuning; ///< This move's columns of the state's tuning. They start at 0.
};

/// What a move asks of the sampler, through an optional member `needs(dimension)`.
struct move_needs {
    Index walkers = 2;           ///< The fewest it can run with.
    bool spanning = true;        ///< It moves within the span of the walkers.
    bool gradients = false;      ///< Every evaluation must give gradients.
    bool allows_periods = false; ///< It stays exact with periodic coordinates.
    Index tuning = 0;            ///< How many numbers it keeps per rung.
    bool continuous = false; ///< Any real point is a state, so warm-up may put a walker anywhere.
};

namespace detail {

struct some_evaluator {
    static constexpr bool differentiable = true;
    void evaluate(walker_set& proposals, std::span<const Index> rows);
    serial_executor runner() const;
};

} // namespace detail

/// Advances every walker of every rung by one step.
template <class Move>
concept full_move =
    requires(Move& move, step_context<detail::some_evaluator>& context) { move.advance(context); };

/// Writes a proposal and returns its log correction, or -inf to reject it unseen.
template <class Move>
concept ensemble_proposal = requires(Move& move, const vector_view& point, partners& others,
                                     random_stream& random, vector_ref proposal) {
    { move.propose(point, others, random, proposal) } -> std::convertible_to<double>;
};

template <class Move>
concept sampler_move =
    std::copy_constructible<Move> && (full_move<Move> || ensemble_proposal<Move>);

/// Inverse temperatures, from 1 downward.
template <class Ladder>
concept temperature_ladder = requires(const Ladder& ladder) {
    { ladder.betas() } -> std::convertible_to<vector>;
};

/// `adapt(betas, swap_rates, step)` is called after each step of warm-up, with that step's rates.
template <class Ladder>
concept adapting_ladder =
    temperature_ladder<Ladder> && requires(const Ladder& ladder, vector& betas, const vector& rates,
                                           Index step) { ladder.adapt(betas, rates, step); };

/// Called after each step. It returns nothing, a stop_reason, or true to stop.
template <class Observer>
concept observer = std::invocable<Observer&, const sampler_state&>;

/// An observer that may also ask for the chain so far, as a second argument.
template <class Observer, class Chain>
concept observer_of =
    observer<Observer> || std::invocable<Observer&, const sampler_state&, const Chain&>;

namespace detail {

template <sampler_move Move>
move_needs needs_of(const Move& move, Index dimension) {
    if constexpr (requires { move.needs(dimension); }) {
        return move.needs(dimension);
    } else {
        return {};
    }
}

/// Names a move or a ladder with its settings, so that a resume can tell whether they changed.
template <std::copy_constructible Part>
std::string description_of(const Part& part) {
    if constexpr (requires { part.description(); }) {
        return part.description();
    } else {
        return "custom";
    }
}

} // namespace detail
} // namespace jeffreys
