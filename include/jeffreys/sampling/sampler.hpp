#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/sampling/chain.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/detail/ensemble_driver.hpp>
#include <jeffreys/sampling/detail/sampler_engine.hpp>
#include <jeffreys/sampling/ladders.hpp>
#include <jeffreys/sampling/misuse.hpp>
#include <jeffreys/sampling/observers.hpp>
#include <jeffreys/sampling/options.hpp>
#include <jeffreys/sampling/posterior.hpp>
#include <jeffreys/sampling/start.hpp>

#include <functional>
#include <memory>
#include <utility>

namespace jeffreys {
namespace detail {

/// A base, so that the target is in place before its terms, which may refer to it, are copied.
template <tempered_target Target>
struct held_target {
    Target target_;
};

} // namespace detail

/// A target, a move, a ladder and an executor, joined. Make one with `sampler`.
/// The sampler holds scratch space only: a run lives in its sampler_state.
template <tempered_target Target, full_move Move, temperature_ladder Ladder, executor Executor>
class basic_sampler : detail::held_target<Target>, detail::sampler_engine {
    using detail::held_target<Target>::target_;
    using reference_type = std::remove_cvref_t<decltype(std::declval<const Target&>().reference())>;
    using tempered_type = std::remove_cvref_t<decltype(std::declval<const Target&>().tempered())>;
    static_assert(detail::blob_size_of<reference_type>() == 0,
                  "only the likelihood may return a blob");

public:
    basic_sampler(Target target, Move move, Ladder rungs, sampler_options options, Executor runner)
        : detail::held_target<Target>{std::move(target)},
          sampler_engine(target_.reference(), detail::cost_of(target_.reference()),
                         target_.tempered(), runner.workers(), std::move(options)),
          move_(std::move(move)), ladder_(std::move(rungs)), executor_(std::move(runner)) {}

    /// Samples into memory. Rungs take the rows of `start` in turn, reusing them when they run out.
    template <observer_of<chain>... Observers>
    chain run(const matrix_view& start, const run_plan& plan, Observers&&... observers) {
        chain result;
        result.state = begin(start, plan);
        result(result.state);
        extend(result, plan.steps, observers...);
        tell_resolution(result);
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
    using sampler_engine::begin;

    /// Steps until the state's plan is done or an observer stops it, and stores nothing.
    template <observer... Observers>
    stop_reason advance(sampler_state& state, Observers&&... observers) {
        const auto watch = [&](const sampler_state& seen) {
            return detail::notify_all(seen, observers...);
        };
        return take_steps(state, std::cref(watch));
    }

    /// Computes the density at every walker of a state anew.
    using sampler_engine::evaluate_walkers;

    /// On every rank but the root: evaluates points until the root has finished.
    void serve()
        requires detail::distributed_executor<Executor>
    {
        executor_.serve(std::bind_front(&basic_sampler::evaluate_share, this));
    }

    const Target& target() const { return target_; }
    const Move& move() const { return move_; }
    const Ladder& temperatures() const { return ladder_; }
    const Executor& runner() const { return executor_; }
    using sampler_engine::options;

private:
    friend detail::sampler_engine& engine_of(basic_sampler& typed) { return typed; }

    void tell_resolution([[maybe_unused]] const chain& samples) const {
        if constexpr (requires { target_.resolved_directions(samples); }) {
            if (options().notices == nullptr || samples.stopped_by == stop_reason::signal) {
                return;
            }
            if (const auto found = target_.resolved_directions(samples)) {
                *options().notices
                    << (found->complete() ? found->statement() : "warning: " + found->warning())
                    << '\n';
            }
        }
    }

    /// What the move sees.
    struct evaluator {
        static constexpr bool differentiable =
            differentiable_density<reference_type> && differentiable_density<tempered_type>;
        static constexpr bool bounded = bounded_density<reference_type>;
        static constexpr Index blob_size = detail::blob_size_of<tempered_type>();

        void evaluate(walker_set& set, std::span<const Index> rows) { owner.evaluate(set, rows); }
        void evaluate_guide(walker_set& set, std::span<const Index> rows,
                            std::vector<any_density>& guides) {
            owner.evaluator_.evaluate_guide(set, rows, owner.executor_, guides);
        }
        const Target& target() const { return owner.target_; }
        const Executor& runner() const { return owner.executor_; }

        double next_wall(const vector_view& point, const vector_view& velocity,
                         vector_ref normal) const
            requires bounded
        {
            // Walls are not flat in free coordinates, so a path that crosses one is rejected.
            return owner.options().constraints.empty()
                       ? target().reference().next_wall(point, velocity, normal)
                       : infinity;
        }

        basic_sampler& owner;
    };

    void evaluate(walker_set& set, std::span<const Index> rows) final {
        if constexpr (detail::distributed_executor<Executor>) {
            evaluator_.evaluate(
                set, rows, executor_, [this](const matrix& points, matrix& results) {
                    return executor_.map_rows(
                        points, results, std::bind_front(&basic_sampler::evaluate_share, this));
                });
        } else {
            evaluator_.evaluate(set, rows, executor_);
        }
    }

    std::optional<detail::row_failure> evaluate_share(const matrix& points, matrix& results) {
        return evaluator_.evaluate_share(points, results, executor_);
    }

    void move_walkers(sampler_state& state, random_stream& random) final {
        evaluator view{*this};
        step_context<evaluator> context{state, view, random, options().periods, state.tuning};
        move_.advance(context);
    }

    void adapt_ladder([[maybe_unused]] sampler_state& state,
                      [[maybe_unused]] const vector& swap_rates) final {
        if constexpr (adapting_ladder<Ladder>) {
            ladder_.adapt(state.betas, swap_rates, state.step);
        }
    }

    move_needs needs(Index dimension) const final { return detail::needs_of(move_, dimension); }
    vector first_betas() const final { return ladder_.betas(); }
    bool proper_reference() const final { return detail::has_proper_reference(target_); }
    Index known_dimension() const final { return detail::dimension_of(target_.reference()); }

    Move move_;
    Ladder ladder_;
    Executor executor_;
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
