#pragma once

#include <jeffreys/sampling/detail/ensemble_driver.hpp>
#include <jeffreys/sampling/moves/detail/guided/guide_record.hpp>
#include <jeffreys/sampling/moves/detail/guided/guide_source.hpp>
#include <jeffreys/sampling/moves/detail/guided/mode_jumps.hpp>
#include <jeffreys/sampling/moves/detail/guided/nested_paths.hpp>
#include <jeffreys/sampling/moves/detail/guided/unguided_proposal.hpp>
#include <jeffreys/sampling/moves/detail/guided/walk_adaptation.hpp>
#include <jeffreys/sampling/moves/guided_options.hpp>

#include <optional>

namespace jeffreys::detail {

/// One step of the guided move, from its parts.
class guided_step {
public:
    /// The first columns of the tuning. Those of the paths follow.
    enum slot : Index {
        fitted,   // 1 + the step of the latest fit; its array has the guide's numbers
        recorded, // its array has the record
        modes,
        walk = modes + Index{mode_jumps::size},
        size = walk + walk_adaptation::size
    };

    void take(erased_context& context, const guided_options& options, const guide_source& source) {
        sampler_state& state = context.state;
        const bool warming = state.step < state.plan.warmup;
        const fit_schedule fits(state);
        first_step_ = fits.first();
        evaluator_view truth = context.evaluator;
        std::optional<guide_record> record;
        if (latest_fit(context) < fits.last()) {
            record.emplace(state, tuning_array(state, &context.tuning(0, recorded)),
                           context.tuning(0, recorded));
            refit(context, source, fits, *record);
            truth.evaluate = [&](walker_set& set, std::span<const Index> rows) {
                context.evaluator.evaluate(set, rows);
                for (const Index row : state.step < fits.last() ? rows : rows.first(0)) {
                    record->add(set, row);
                }
            };
        }
        erased_context own{state, truth, context.random, context.periods, context.tuning};
        walk_adaptation lengths(&context.tuning(0, walk));
        const bool guided =
            latest_fit(context) >= 0 && context.random.uniform() >= options.unguided_share;
        if (warming) {
            before_ = state.walkers;
        }
        const Index evaluations = state.evaluations;
        leaps_ = 0;
        if (guided) {
            hold_guide(own, source);
            follow_guide(own, options, lengths.length(warming));
        } else {
            unguided_.advance(own);
        }
        if (warming) {
            (guided ? lengths.trial() : lengths.unguided)
                .note(before_, state, context.periods,
                      static_cast<double>(state.evaluations - evaluations) + cost_ * leaps_);
            if (guided) {
                lengths.adapt(static_cast<double>(state.step) /
                              static_cast<double>(state.plan.warmup));
            }
        }
    }

private:
    /// Its step, or -1.
    static Index latest_fit(const erased_context& context) {
        return std::llround(context.tuning(0, fitted)) - 1;
    }

    static void refit(erased_context& context, const guide_source& source, const fit_schedule& fits,
                      guide_record& record) {
        sampler_state& state = context.state;
        for (Index row = 0; row < state.walkers.size(); ++row) {
            record.add(state.walkers, row);
        }
        if (fits.is_due(state.step, latest_fit(context))) {
            context.tuning(0, fitted) = static_cast<double>(state.step + 1);
            tuning_array(state, &context.tuning(0, fitted)) =
                source.fit(record.data(), context.evaluator.runner());
        }
        if (state.step >= fits.last()) {
            record.clear();
        }
    }

    /// Makes the workers' copies of the state's guide, unless they are at hand.
    void hold_guide(erased_context& context, const guide_source& source) {
        const matrix& numbers = tuning_array(context.state, &context.tuning(0, fitted));
        const auto wanted = vector::Map(numbers.data(), numbers.size());
        const Index workers = context.evaluator.runner().workers();
        if (std::ssize(guides_) != workers || held_.size() != wanted.size() || held_ != wanted) {
            const priced_guide made = source.with(wanted);
            require(made.cost >= 0 && made.cost < infinity, "the guide's cost is ", made.cost,
                    "; give a finite number, 0 or more");
            guides_.assign(workers, made.density);
            cost_ = made.cost;
            held_ = wanted;
        }
    }

    /// A reversible walk on the guide's density is a proposal whose correction is that density's
    /// ratio. Where the guide is -inf, a walker stays.
    void follow_guide(erased_context& context, const guided_options& options, double length) {
        sampler_state& state = context.state;
        require(static_cast<bool>(context.evaluator.evaluate_guide),
                "the guided move needs the evaluator of a sampler");
        evaluator_view on_guide = context.evaluator;
        on_guide.evaluate = [this, &context](walker_set& set, std::span<const Index> rows) {
            context.evaluator.evaluate_guide(set, rows, guides_);
            leaps_ += static_cast<double>(rows.size());
        };
        erased_context inner =
            paths_.enter(context, on_guide, context.tuning.cols() - size, first_step_);
        start_ = inner.state.walkers;
        hamiltonian_options limits = options.paths; // no path may cost many true values
        limits.max_leaps = static_cast<Index>(
            std::min(std::max(4 / cost_, 8.0), static_cast<double>(limits.max_leaps)));
        const bool warming = state.step < state.plan.warmup;
        auto paths = static_cast<Index>(std::max(length, 1.0) + context.random.uniform());
        if (paths_.hamiltonian.would_tune(inner, limits)) {
            const double spent = leaps_;
            paths_.hamiltonian.take(inner, limits);
            paths_.keep_tuning(context);
            if (length >= 1 && warming) { // it serves as the first path
                --paths;
            } else {
                inner.state.walkers = start_;
                leaps_ = spent;
            }
        }
        double* const slots = &context.tuning(0, modes);
        const matrix& mixture = tuning_array(state, slots + mode_jumps::parts);
        const auto jumps = static_cast<Index>(
            length < context.random.uniform() ? 0 : std::clamp(0.1 / cost_, 1.0, 8.0));
        jumps_.take(inner, mixture, jumps); // as many after as before, so the walk is reversible
        for (; paths > 0; --paths) {
            paths_.hamiltonian.travel(inner, limits, std::min(length, 1.0));
        }
        jumps_.take(inner, mixture, jumps);
        if (warming) {
            mode_jumps::learn(context, slots, inner.state.walkers);
        }
        settle(context, inner.state.walkers);
    }

    void settle(erased_context& context, const walker_set& ends) {
        sampler_state& state = context.state;
        const auto correction = [&](Index row) {
            const double beta = state.betas[row / state.walkers_per_rung()];
            return start_.log_density(row, beta) - ends.log_density(row, beta);
        };
        proposals_.resize_like(state.walkers, state.walkers.size());
        proposals_.points = ends.points;
        pending_.reserve(ends.size());
        pending_.clear();
        for (Index row = 0; row < ends.size(); ++row) {
            if (correction(row) > -infinity && ends.points.row(row) != start_.points.row(row)) {
                pending_.push_back(row);
            }
        }
        context.evaluator.evaluate(proposals_, pending_);
        for (const Index row : pending_) {
            accept_or_reject(state, proposals_, row, climbs(state, row) ? 0 : correction(row),
                             context.random);
        }
    }

    /// Early in warm-up a gain beyond chance is kept, though the guide may have promised more.
    bool climbs(const sampler_state& state, Index row) const {
        const double beta = state.betas[row / state.walkers_per_rung()];
        return 10 * state.step < 3 * state.plan.warmup &&
               proposals_.log_density(row, beta) - state.walkers.log_density(row, beta) >
                   1 + std::sqrt(static_cast<double>(state.dimension()));
    }

    nested_paths paths_;
    mode_jumps jumps_;
    ensemble_driver<unguided_proposal> unguided_{{}};
    Index first_step_ = 0; // that has a guide
    std::vector<any_density> guides_;
    vector held_; // their numbers
    double cost_ = 0;
    double leaps_ = 0; // in this step
    walker_set before_;
    walker_set start_; // with the guide's values
    walker_set proposals_;
    std::vector<Index> pending_;
};

} // namespace jeffreys::detail
