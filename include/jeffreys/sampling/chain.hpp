#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/observers.hpp>
#include <jeffreys/sampling/state.hpp>

namespace jeffreys {
namespace detail {

/// Numbers that grow at the end. Eigen grows by realloc, which moves pages and copies nothing.
class growing_values {
public:
    void append(const vector_view& more);

    const double* data() const { return values_.data(); }

private:
    vector values_;
    Index size_ = 0;
};

} // namespace detail

/// The kept steps of one rung, in memory. It is an observer, and grows as steps arrive.
class chain {
public:
    /// Rung 0 is the density itself; pass another chain to `run` to keep a hotter rung too.
    explicit chain(Index rung = 0) : rung_(rung) {}

    void operator()(const sampler_state& seen);

    Index steps() const { return steps_; }
    Index walkers() const { return walkers_; }
    Index dimension() const { return dimension_; }
    const vector& betas() const { return betas_; }

    /// (steps * walkers) by dimension, the walkers of each step together.
    Eigen::Map<const matrix> points() const {
        return {points_.data(), steps_ * walkers_, dimension_};
    }

    /// (steps * walkers) by the blob's size.
    Eigen::Map<const matrix> blobs() const {
        return {blobs_.data(), steps_ * walkers_, blob_size_};
    }

    /// Steps by walkers.
    Eigen::Map<const matrix> log_prob() const { return {log_prob_.data(), steps_, walkers_}; }

    /// The tempered term of every rung: steps by (rungs * walkers).
    Eigen::Map<const matrix> log_likelihood() const {
        return {log_likelihood_.data(), steps_, betas_.size() * walkers_};
    }

    /// One coordinate, steps by walkers.
    matrix coordinate(Index i) const;

    matrix read_steps(Index first, Index count) const;
    matrix read_blobs(Index first, Index count) const;
    matrix read_log_prob(Index first, Index count) const;
    matrix read_log_likelihood(Index first, Index count) const;

    /// Where `run` or `extend` ended: acceptance, swap rates, counts, and all that a resume needs.
    sampler_state state;
    stop_reason stopped_by = stop_reason::none;

private:
    void adopt_shape(const sampler_state& seen);

    Index rung_;
    Index steps_ = 0;
    Index walkers_ = 0;
    Index dimension_ = 0;
    Index blob_size_ = 0;
    vector betas_;
    vector scratch_;
    detail::growing_values points_;
    detail::growing_values blobs_;
    detail::growing_values log_prob_;
    detail::growing_values log_likelihood_;
};

static_assert(chain_source<chain> && observer<chain>);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/sampling/detail/chain.ipp>
#endif
