#pragma once

#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/partners.hpp>

#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// The Metropolis-Hastings rule for one walker. The correction is not tempered.
inline bool accept_or_reject(sampler_state& state, const walker_set& proposals, Index row,
                             double correction, random_stream& random) {
    const double beta = state.betas[state.rungs() == 1 ? 0 : row / state.walkers_per_rung()];
    const double log_ratio =
        correction + proposals.log_density(row, beta) - state.walkers.log_density(row, beta);
    const bool accepted = log_ratio > -random.exponential();
    if (accepted) {
        state.walkers.copy_row(row, proposals, row);
        ++state.accepted[row];
    }
    return accepted;
}

/// Turns a proposal into a move (Foreman-Mackey et al. 2013). Each rung is split at random into
/// halves that move in turn, and all rungs' proposals of a half-step form one batch.
template <ensemble_proposal Proposal>
class ensemble_driver {
public:
    explicit ensemble_driver(Proposal proposal) : proposal_(std::move(proposal)) {}

    move_needs needs(Index dimension) const { return needs_of(proposal_, dimension); }
    std::string description() const { return description_of(proposal_); }

    template <batch_evaluator Evaluator>
    void advance(step_context<Evaluator>& context) {
        sampler_state& state = context.state;
        const Index walkers = state.walkers_per_rung();
        proposals_.resize_like(state.walkers, state.walkers.size());
        corrections_.resize(state.walkers.size());
        scratch_.resize(state.dimension());
        pending_.reserve(state.walkers.size());
        order_.resize(state.walkers.size());
        std::iota(order_.begin(), order_.end(), 0);
        for (Index rung = 0; rung < state.rungs(); ++rung) {
            partners(state.walkers.points, rows_of(rung, walkers), {}, scratch_)
                .choose(walkers / 2, context.random);
        }
        for (const bool first_half : {true, false}) {
            pending_.clear();
            for (Index rung = 0; rung < state.rungs(); ++rung) {
                const auto first = rows_of(rung, walkers).first(walkers / 2);
                const auto second = rows_of(rung, walkers).subspan(walkers / 2);
                propose(context, first_half ? first : second, first_half ? second : first);
            }
            context.evaluator.evaluate(proposals_, pending_);
            for (const Index row : pending_) {
                accept_or_reject(state, proposals_, row, corrections_[row], context.random);
            }
        }
    }

private:
    std::span<Index> rows_of(Index rung, Index walkers) {
        return std::span(order_).subspan(rung * walkers, walkers);
    }

    template <batch_evaluator Evaluator>
    void propose(step_context<Evaluator>& context, std::span<const Index> moving,
                 std::span<Index> resting) {
        const matrix& points = context.state.walkers.points;
        partners others(points, resting, context.periods, scratch_);
        for (const Index row : moving) {
            corrections_[row] = proposal_.propose(points.row(row), others, context.random,
                                                  proposals_.points.row(row));
            if (corrections_[row] > -infinity) {
                wrap(context.periods, proposals_.points.row(row));
                pending_.push_back(row);
            }
        }
    }

    Proposal proposal_;
    walker_set proposals_;
    vector corrections_;
    vector scratch_;
    std::vector<Index> order_;
    std::vector<Index> pending_;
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
