#pragma once

#include <jeffreys/sampling/detail/gather.hpp>
#include <jeffreys/sampling/detail/gradient_check.hpp>
#include <jeffreys/sampling/detail/overflow_retreat.hpp>
#include <jeffreys/sampling/detail/sampler_engine.hpp>
#include <jeffreys/sampling/detail/start_checks.hpp>

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace jeffreys::detail {

JEFFREYS_INLINE sampler_state sampler_engine::begin(const matrix_view& given,
                                                    const run_plan& plan) {
    check_plan(plan);
    const constraints& rules = options_.constraints;
    const matrix start = rules.empty() ? matrix(given) : rules.unconstrain(given);
    const Index walkers = options_.walkers == 0 ? start.rows() : options_.walkers;
    const move_needs needs = checked_needs(start, walkers);
    sampler_state state =
        blank_state(plan, first_betas(), walkers, start.cols(), needs, evaluator_.blob_size());
    state.constraints = rules;
    require(state.betas.minCoeff() > 0 || proper_reference(),
            "a rung at beta 0 samples the prior alone, so the prior must be proper, or "
            "there is no finite evidence; use a bounded region (in C++, a posterior "
            "may declare proper_prior)");
    for (Index row = 0; row < state.walkers.size(); ++row) {
        state.walkers.points.row(row) = start.row(row % start.rows());
        wrap(options_.periods, state.walkers.points.row(row));
    }
    check_start_points(state, needs);
    evaluate_walkers(state);
    if (needs.continuous && options_.gather_walkers && plan.warmup > 0) {
        escape_overflow(state);
    }
    if (!options_.allow_outside_start || needs.gradients) {
        check_start_values(state);
    }
    if (needs.gradients && needs.continuous && options_.check_gradient) {
        density_probe probe = probe_for(state);
        check_gradient(state, probe);
    }
    return state;
}

JEFFREYS_INLINE stop_reason sampler_engine::take_steps(sampler_state& state,
                                                       const watch_function& watch) {
    check_plan(state.plan);
    require(state.constraints.description() == options_.constraints.description(),
            "this state was begun by a sampler with other constraints");
    const move_needs needs = checked_needs(state.walkers.points, state.walkers_per_rung());
    check_layout(state, needs, evaluator_.blob_size());
    while (state.step < state.plan.warmup + state.plan.steps) {
        if (state.step == state.plan.warmup) {
            reset_counts(state);
        }
        evaluator_.bind(state);
        random_stream random(options_.seed, static_cast<std::uint64_t>(state.step));
        move_walkers(state, random);
        if (state.rungs() > 1) {
            const vector& rates = swapper_.swap(state, random);
            if (state.step < state.plan.warmup) {
                adapt_ladder(state, rates);
            }
        }
        if (needs.continuous && options_.gather_walkers &&
            is_time_to_gather(state, needs.gradients)) {
            gather(state, random);
        }
        ++state.step;
        if (const stop_reason reason = watch(state); reason != stop_reason::none) {
            return reason;
        }
    }
    return stop_reason::steps;
}

JEFFREYS_INLINE void sampler_engine::evaluate_walkers(sampler_state& state) {
    require(state.walkers.tempered.blobs.cols() == evaluator_.blob_size(),
            "the density has changed: its blobs have another size than the state's");
    std::vector<Index> rows(state.walkers.size());
    std::iota(rows.begin(), rows.end(), 0);
    evaluator_.bind(state);
    evaluate(state.walkers, rows);
}

JEFFREYS_INLINE density_probe sampler_engine::probe_for(const sampler_state& state) {
    return {state, options_.periods, [this](walker_set& set, std::span<const Index> rows) {
                evaluator_.on_trial([&] { evaluate(set, rows); });
            }};
}

JEFFREYS_INLINE void sampler_engine::escape_overflow(sampler_state& state) {
    for (Index row = 0; row < state.walkers.size(); ++row) {
        if (!is_usable(state.walkers, row, state.betas[row / state.walkers_per_rung()]) &&
            evaluator_.overflows_at(state.walkers, row)) {
            density_probe probe = probe_for(state);
            retreat_from_overflow(state, row, probe);
        }
    }
}

JEFFREYS_INLINE void sampler_engine::gather(sampler_state& state, random_stream& random) {
    density_probe probe = probe_for(state);
    for (Index rung = 0; rung < state.rungs(); ++rung) {
        rung_gatherer(state, rung, probe, random).run();
    }
}

JEFFREYS_INLINE move_needs sampler_engine::checked_needs(const matrix_view& points,
                                                         Index walkers) const {
    const Index dimension = points.cols();
    require(dimension > 0 && points.rows() >= walkers, "there are ", points.rows(),
            " starting points of dimension ", dimension, " for ", walkers,
            " walkers; give one row for each");
    const constraints& rules = options_.constraints;
    const Index columns = rules.empty() ? dimension : rules.dimension();
    require(known_dimension() == 0 || known_dimension() == columns, "the starting points have ",
            columns, " columns, and the density has dimension ", known_dimension(),
            "; give one point a row");
    const move_needs needs = this->needs(dimension);
    check_walker_count(walkers, dimension, needs, options_.allow_few_walkers);
    check_free_periods(options_.periods, rules);
    check_periods(options_.periods, dimension);
    require(options_.periods.empty() || needs.allows_periods,
            "this move does not declare that it allows periodic coordinates");
    require(!needs.gradients || evaluator_.differentiable(),
            "this move needs a gradient, and the density has none");
    return needs;
}

} // namespace jeffreys::detail
