#pragma once

#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/partners.hpp>

#include <span>
#include <string>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// The Metropolis-Hastings rule for one walker. The correction is not tempered.
bool accept_or_reject(sampler_state& state, const walker_set& proposals, Index row,
                      double correction, random_stream& random);

/// The part of a step that no proposal changes (Foreman-Mackey et al. 2013). Each rung is split at
/// random into halves that move in turn, and all rungs' proposals of a half-step form one batch.
struct half_steps {
    void split(const sampler_state& state, random_stream& random);
    void settle(sampler_state& state, random_stream& random);

    std::span<Index> half(Index rung, Index walkers, bool first) {
        const auto rows = std::span(order).subspan(rung * walkers, walkers);
        return first ? rows.first(walkers / 2) : rows.subspan(walkers / 2);
    }

    walker_set proposals;
    vector corrections;
    vector scratch;
    std::vector<Index> order;
    std::vector<Index> pending; // rows whose proposals are to be evaluated
};

/// Turns a proposal into a move.
template <ensemble_proposal Proposal>
class ensemble_driver {
public:
    explicit ensemble_driver(Proposal proposal) : proposal_(std::move(proposal)) {}

    move_needs needs(Index dimension) const { return needs_of(proposal_, dimension); }
    std::string description() const { return description_of(proposal_); }

    template <batch_evaluator Evaluator>
    void advance(step_context<Evaluator>& context) {
        step_.split(context.state, context.random);
        for (const bool first_half : {true, false}) {
            propose(context.state, first_half, context.periods, context.random);
            context.evaluator.evaluate(step_.proposals, step_.pending);
            step_.settle(context.state, context.random);
        }
    }

private:
    void propose(const sampler_state& state, bool first_half, std::span<const period> periods,
                 random_stream& random) {
        const Index walkers = state.walkers_per_rung();
        const Index size = state.dimension();
        const matrix& points = state.walkers.points;
        step_.pending.clear();
        for (Index rung = 0; rung < state.rungs(); ++rung) {
            partners others(points, step_.half(rung, walkers, !first_half), periods, step_.scratch);
            for (const Index row : step_.half(rung, walkers, first_half)) {
                auto proposal = vector::Map(&step_.proposals.points(row, 0), size);
                step_.corrections[row] =
                    proposal_.propose(vector::Map(&points(row, 0), size), others, random, proposal);
                if (step_.corrections[row] > -infinity) {
                    wrap(periods, proposal);
                    step_.pending.push_back(row);
                }
            }
        }
    }

    Proposal proposal_;
    half_steps step_;
};

template <sampler_move Move>
auto as_full_move(Move move) {
    if constexpr (full_move<Move>) {
        return move;
    } else {
        return ensemble_driver<Move>(std::move(move));
    }
}

template <sampler_move Move>
using full_move_of = decltype(as_full_move(std::declval<Move>()));

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/sampling/detail/ensemble_driver.ipp>
#endif
