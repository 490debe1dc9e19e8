#pragma once

#include <jeffreys/sampling/moves/detail/guided/step.hpp>

#include <iomanip>
#include <optional>
#include <string>

namespace jeffreys::detail {

/// The guided move on trial. Half way through warm-up it is kept if an effective sample has cost
/// less than it would with its rival: the Hamiltonian move if there is one, else its own unguided
/// steps. Costs are counts of arithmetic, so the choice is the same on every machine.
class guide_trial {
    enum slot : Index { guided_price, rival_price, scalars }; // 0 until the trial ends

public:
    guide_trial(guided_move guided, std::optional<hamiltonian_options> rival)
        : guided_(std::move(guided)), rival_(rival) {}

    move_needs needs(Index dimension) const {
        move_needs all = guided_.needs(dimension);
        all.tuning += scalars + rival_columns(dimension);
        return all;
    }

    std::string description() const {
        return "auto" + guided_.description().substr(std::string_view("guided").size());
    }

    template <batch_evaluator Evaluator>
    void advance(step_context<Evaluator>& context) {
        with_erased(context, [this](erased_context& erased) { step(erased); });
    }

    /// These read the state of a sampler whose only move it is.
    static Index last_step(const sampler_state& state) { return state.plan.warmup / 2; }

    static bool is_lost(const sampler_state& state) {
        return state.tuning(0, guided_price) > state.tuning(0, rival_price);
    }

    std::string chosen(const sampler_state& state) const {
        return !is_lost(state) ? guided_.description()
               : rival_        ? hamiltonian_move(*rival_).description()
                               : "de";
    }

    std::string finding(const sampler_state& state) const {
        const auto price = [&](slot which) {
            const double volumes = state.tuning(0, which);
            return volumes < 1e6 ? text("about ", std::llround(volumes)) : "over a million";
        };
        const char* const other = rival_ ? "hamiltonian" : "de";
        if (state.tuning(0, guided_price) == 0) {
            return "The guided move is kept untried, for warm-up is too short to measure it.";
        }
        return text(is_lost(state) ? text("The guide does not pay, so the ", other, " move goes on")
                                   : "The guide pays, and is kept",
                    ": an effective sample costs ", price(guided_price),
                    " log volumes with it, and ", price(rival_price), " by the ", other, " move.");
    }

private:
    Index rival_columns(Index dimension) const {
        return rival_ ? hamiltonian_move(*rival_).needs(dimension).tuning : 0;
    }

    void step(erased_context& context) {
        const sampler_state& state = context.state;
        const Index columns = rival_columns(state.dimension());
        erased_context own{
            context.state, context.evaluator, context.random, context.periods,
            context.tuning.middleCols(scalars, context.tuning.cols() - scalars - columns)};
        if (state.step == last_step(state)) {
            judge(own);
        }
        if (!is_lost(state)) {
            guided_.advance(own);
        } else if (rival_) {
            follow_gradient(context, *rival_, columns);
        } else {
            unguided_.advance(context);
        }
    }

    /// True paths would be about as long as those on the guide. A gradient costs two values, and an
    /// effective sample three paths.
    void judge(erased_context& own) const {
        const walk_adaptation walks(&own.tuning(0, guided_step::walk));
        const path_adaptation paths(&own.tuning(0, guided_step::size));
        if (!walks.guided.is_telling()) {
            return;
        }
        const double leaps = std::clamp(paths.path_time(true) / paths.step_size(true), 1.0, 16.0);
        own.state.tuning(0, guided_price) = walks.guided.per_sample();
        own.state.tuning(0, rival_price) = rival_ ? 6 * (1 + leaps) : walks.unguided.per_sample();
        if (is_lost(own.state)) {
            own.state.tuning_arrays.clear();
        }
    }

    void follow_gradient(erased_context& context, const hamiltonian_options& options,
                         Index columns) {
        sampler_state& state = context.state;
        erased_context inner = paths_.enter(context, context.evaluator, columns, last_step(state),
                                            state.walkers.tempered.blobs.cols());
        inner.state.divergences = state.divergences;
        inner.state.divergent_starts = state.divergent_starts;
        paths_.step.take(inner, options);
        paths_.keep_tuning(context);
        const walker_set& ends = inner.state.walkers;
        state.walkers.points = ends.points;
        state.walkers.reference.values = ends.reference.values;
        state.walkers.tempered.values = ends.tempered.values;
        state.walkers.tempered.blobs = ends.tempered.blobs;
        state.accepted += inner.state.accepted;
        state.divergences = inner.state.divergences;
        state.divergent_starts = inner.state.divergent_starts;
    }

    guided_move guided_;
    std::optional<hamiltonian_options> rival_;
    nested_paths paths_;
    ensemble_driver<unguided_proposal> unguided_{{}};
};

static_assert(full_move<guide_trial>);

} // namespace jeffreys::detail
