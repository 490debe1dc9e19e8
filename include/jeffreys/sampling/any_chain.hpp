#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/sampling/state.hpp>

#include <functional>
#include <memory>

namespace jeffreys {

/// Holds the steps that a chain has now, whether it is in memory or in a run folder.
class any_chain {
public:
    template <class Source>
        requires requires(const Source& source) { source.read_log_likelihood(source.steps(), 0); }
    any_chain(const std::shared_ptr<Source>& source, sampler_state latest)
        : state(std::move(latest)), steps_(source->steps()),
          read_([source](part which, Index first, Index count) -> matrix {
              return which == part::points     ? source->read_steps(first, count)
                     : which == part::log_prob ? source->read_log_prob(first, count)
                                               : source->read_log_likelihood(first, count);
          }) {}

    Index steps() const { return steps_; }
    Index walkers() const { return state.walkers_per_rung(); }
    Index dimension() const { return state.chain_dimension(); }
    const vector& betas() const { return state.betas; }

    /// Copies of the whole: (steps * walkers) by dimension, and steps by walkers.
    matrix points() const { return read_steps(0, steps_); }
    matrix log_prob() const { return read_log_prob(0, steps_); }

    matrix read_steps(Index first, Index count) const { return read_(part::points, first, count); }
    matrix read_log_prob(Index first, Index count) const {
        return read_(part::log_prob, first, count);
    }
    matrix read_log_likelihood(Index first, Index count) const {
        return read_(part::tempered, first, count);
    }

    sampler_state state;

protected:
    Index steps_;

private:
    enum class part { points, log_prob, tempered };

    std::function<matrix(part, Index, Index)> read_;
};

static_assert(chain_source<any_chain>);

} // namespace jeffreys
