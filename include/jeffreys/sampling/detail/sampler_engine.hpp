#pragma once

#include <jeffreys/sampling/detail/density_probe.hpp>
#include <jeffreys/sampling/detail/swaps.hpp>
#include <jeffreys/sampling/detail/target_evaluator.hpp>
#include <jeffreys/sampling/observers.hpp>
#include <jeffreys/sampling/options.hpp>

namespace jeffreys::detail {

using watch_function = std::function<stop_reason(const sampler_state&)>;

/// All of a sampler that does not depend on the types of its parts, which it calls once a batch.
class sampler_engine {
public:
    sampler_state begin(const matrix_view& start, const run_plan& plan);
    stop_reason take_steps(sampler_state& state, const watch_function& watch);
    void evaluate_walkers(sampler_state& state);
    const sampler_options& options() const { return options_; }

    virtual vector first_betas() const = 0;

protected:
    sampler_engine(const any_density& reference, reference_cost cost, const any_density& tempered,
                   Index workers, sampler_options options)
        : evaluator_(reference, cost, tempered, workers, options.failures),
          options_(std::move(options)) {}
    sampler_engine(const sampler_engine&) = default;
    sampler_engine(sampler_engine&&) = default;
    sampler_engine& operator=(const sampler_engine&) = default;
    sampler_engine& operator=(sampler_engine&&) = default;
    ~sampler_engine() = default;

    virtual void evaluate(walker_set& set, std::span<const Index> rows) = 0;
    virtual void move_walkers(sampler_state& state, random_stream& random) = 0;
    virtual void adapt_ladder(sampler_state& state, const vector& swap_rates) = 0;
    virtual move_needs needs(Index dimension) const = 0;
    virtual bool proper_reference() const = 0;
    virtual Index known_dimension() const = 0; // of the reference, or 0

    target_evaluator evaluator_;

private:
    move_needs checked_needs(const matrix_view& points, Index walkers) const;

    density_probe probe_for(const sampler_state& state);
    void escape_overflow(sampler_state& state);
    void gather(sampler_state& state, random_stream& random);

    sampler_options options_;
    rung_swapper swapper_;
};

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/sampling/detail/sampler_engine.ipp>
#endif
