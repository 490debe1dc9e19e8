#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/sampling/chain.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/ensemble_driver.hpp>
#include <jeffreys/sampling/ladders.hpp>
#include <jeffreys/sampling/misuse.hpp>
#include <jeffreys/sampling/observers.hpp>
#include <jeffreys/sampling/options.hpp>
#include <jeffreys/sampling/posterior.hpp>
#include <jeffreys/sampling/start.hpp>
#include <jeffreys/sampling/swaps.hpp>
#include <jeffreys/sampling/target_evaluator.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

namespace jeffreys {

/// A target, a move, a ladder and an executor, joined. Make one with `sampler`.
/// The sampler holds scratch space only: a run lives in its sampler_state.
template <tempered_target Target, full_move Move, temperature_ladder Ladder, executor Executor>
class basic_sampler {
    using evaluator = detail::target_evaluator<Target, Executor>;

public:
    basic_sampler(Target target, Move move, Ladder rungs, sampler_options options, Executor runner)
        : evaluator_(std::move(target), std::move(runner), options.failures),
          move_(std::move(move)), ladder_(std::move(rungs)), options_(std::move(options)) {}

    /// Samples into memory. Rungs take the rows of `start` in turn, reusing them when they run out.
    template <observer_of<chain>... Observers>
    chain run(const matrix_view& start, const run_plan& plan, Observers&&... observers) {
        chain result;
        result.state = begin(start, plan);
        result(result.state);
        extend(result, plan.steps, observers...);
        return result;
    }

    /// Goes on until the chain has seen `steps` steps after warm-up in all.
    template <observer_of<chain>... Observers>
    void extend(chain& result, Index steps, Observers&&... observers) {
        result.state.plan.steps = steps;
        try {
            result.stopped_by =
                advance(result.state, result, detail::watching(result, observers)...);
        } catch (density_error& failure) {
            failure.chain_so_far = std::make_shared<const chain>(result);
            throw;
        }
    }

    /// Checks and evaluates the starting points.
    sampler_state begin(const matrix_view& start, const run_plan& plan) {
        detail::check_plan(plan);
        const Index walkers = options_.walkers == 0 ? start.rows() : options_.walkers;
        const move_needs needs = checked_needs(start, walkers);
        sampler_state state = detail::blank_state(plan, ladder_.betas(), walkers, start.cols(),
                                                  needs, evaluator::blob_size);
        detail::require(state.betas.minCoeff() > 0 || detail::has_proper_reference(target()),
                        "a rung at beta 0 samples the prior alone, so the prior must be proper, or "
                        "there is no finite evidence; use a bounded region (in C++, a posterior "
                        "may declare proper_prior)");
        for (Index row = 0; row < state.walkers.size(); ++row) {
            state.walkers.points.row(row) = start.row(row % start.rows());
            detail::wrap(options_.periods, state.walkers.points.row(row));
        }
        detail::check_start_points(state, needs);
        evaluate_walkers(state);
        detail::check_start_values(state);
        return state;
    }

    /// Steps until the state's plan is done or an observer stops it, and stores nothing.
    template <observer... Observers>
    stop_reason advance(sampler_state& state, Observers&&... observers) {
        detail::check_plan(state.plan);
        const move_needs needs = checked_needs(
            state.walkers.points, state.walkers.size() / std::max<Index>(state.rungs(), 1));
        detail::check_layout(state, needs, evaluator::blob_size);
        while (state.step < state.plan.warmup + state.plan.steps) {
            step(state);
            stop_reason reason = stop_reason::none;
            [[maybe_unused]] const auto note = [&](stop_reason one) {
                reason = reason == stop_reason::none ? one : reason;
            };
            (note(detail::notify(observers, state)), ...);
            if (reason != stop_reason::none) {
                return reason;
            }
        }
        return stop_reason::steps;
    }

    /// Computes the density at every walker of `state` anew.
    void evaluate_walkers(sampler_state& state) {
        detail::require(state.walkers.tempered.blobs.cols() == evaluator::blob_size,
                        "the density has changed: its blobs have another size than the state's");
        std::vector<Index> rows(state.walkers.size());
        std::iota(rows.begin(), rows.end(), 0);
        evaluator_.bind(state);
        evaluator_.evaluate(state.walkers, rows);
    }

    /// On every rank but the root: evaluates points until the root has finished.
    void serve()
        requires detail::distributed_executor<Executor>
    {
        evaluator_.serve();
    }

    const Target& target() const { return evaluator_.target(); }
    const Move& move() const { return move_; }
    const Ladder& temperatures() const { return ladder_; }
    const Executor& runner() const { return evaluator_.runner(); }
    const sampler_options& options() const { return options_; }

private:
    move_needs checked_needs(const matrix_view& points, Index walkers) const {
        const Index dimension = points.cols();
        detail::require(dimension > 0 && points.rows() >= walkers, "there are ", points.rows(),
                        " starting points of dimension ", dimension, " for ", walkers,
                        " walkers; give one row for each");
        if constexpr (requires { target().reference().dimension(); }) {
            detail::require(target().reference().dimension() == dimension,
                            "the starting points have ", dimension,
                            " columns, and the density has dimension ",
                            target().reference().dimension(), "; give one point a row");
        }
        const move_needs needs = detail::needs_of(move_, dimension);
        detail::check_walker_count(walkers, dimension, needs, options_.allow_few_walkers);
        detail::check_periods(options_.periods, dimension);
        detail::require(options_.periods.empty() || needs.allows_periods,
                        "this move does not declare that it allows periodic coordinates");
        detail::require(!needs.gradients || evaluator::differentiable,
                        "this move needs a gradient, and the density has none");
        return needs;
    }

    void step(sampler_state& state) {
        if (state.step == state.plan.warmup) {
            detail::reset_counts(state);
        }
        evaluator_.bind(state);
        random_stream random(options_.seed, static_cast<std::uint64_t>(state.step));
        step_context<evaluator> context{state, evaluator_, random, options_.periods, state.tuning};
        move_.advance(context);
        if (state.rungs() > 1) {
            [[maybe_unused]] const vector& rates = swapper_.swap(state, random);
            if constexpr (adapting_ladder<Ladder>) {
                if (state.step < state.plan.warmup) {
                    ladder_.adapt(state.betas, rates, state.step);
                }
            }
        }
        ++state.step;
    }

    evaluator evaluator_;
    Move move_;
    Ladder ladder_;
    sampler_options options_;
    detail::rung_swapper swapper_;
};

/// A sampler for a tempered target or any log density, down to a lambda.
/// With several workers, each calls its own copy of the density.
template <detail::sampler_target Target, sampler_move Move, temperature_ladder Ladder,
          executor Executor = serial_executor>
auto sampler(Target target, Move move, Ladder rungs, sampler_options options = {},
             Executor runner = {}) {
    return basic_sampler(detail::as_tempered(std::move(target)),
                         detail::as_full_move(std::move(move)), std::move(rungs),
                         std::move(options), std::move(runner));
}

/// The same without tempering.
template <detail::sampler_target Target, sampler_move Move, executor Executor = serial_executor>
auto sampler(Target target, Move move, sampler_options options = {}, Executor runner = {}) {
    return sampler(std::move(target), std::move(move), ladder{}, std::move(options),
                   std::move(runner));
}

} // namespace jeffreys
