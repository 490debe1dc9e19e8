#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/observers.hpp>
#include <jeffreys/sampling/state.hpp>

namespace jeffreys {
namespace detail {

/// What a chain keeps of one step of one rung, flattened.
struct step_record {
    step_record(const sampler_state& state, Index rung, vector& scratch)
        : points(rows_of(state.walkers.points, state, rung)),
          blobs(rows_of(state.walkers.tempered.blobs, state, rung)),
          log_likelihood(state.walkers.tempered.values), log_prob(scratch) {
        scratch.resize(state.walkers_per_rung());
        for (Index walker = 0; walker < scratch.size(); ++walker) {
            scratch[walker] =
                state.walkers.log_density(rung * scratch.size() + walker, state.betas[rung]);
        }
    }

    Eigen::Map<const vector> points;
    Eigen::Map<const vector> blobs;
    const vector& log_likelihood;
    const vector& log_prob;

private:
    static Eigen::Map<const vector> rows_of(const matrix& values, const sampler_state& state,
                                            Index rung) {
        const Index size = state.walkers_per_rung() * values.cols();
        return {values.data() + rung * size, size};
    }
};

/// Numbers that grow at the end. Eigen grows by realloc, which moves pages and copies nothing.
class growing_values {
public:
    void append(const vector_view& more) {
        if (size_ + more.size() > values_.size()) {
            values_.conservativeResize(2 * size_ + more.size());
        }
        values_.segment(size_, more.size()) = more;
        size_ += more.size();
    }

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

    void operator()(const sampler_state& seen) {
        if (walkers_ == 0) {
            adopt_shape(seen);
        }
        if (!seen.kept()) {
            return;
        }
        if (steps_++ == 0) {
            betas_ = seen.betas;
        }
        const detail::step_record record(seen, rung_, scratch_);
        points_.append(record.points);
        blobs_.append(record.blobs);
        log_prob_.append(record.log_prob);
        log_likelihood_.append(record.log_likelihood);
    }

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
    matrix coordinate(Index i) const {
        return points().col(i).reshaped<Eigen::RowMajor>(steps_, walkers_);
    }

    matrix read_steps(Index first, Index count) const {
        return points().middleRows(first * walkers_, count * walkers_);
    }
    matrix read_blobs(Index first, Index count) const {
        return blobs().middleRows(first * walkers_, count * walkers_);
    }
    matrix read_log_prob(Index first, Index count) const {
        return log_prob().middleRows(first, count);
    }
    matrix read_log_likelihood(Index first, Index count) const {
        return log_likelihood().middleRows(first, count);
    }

    /// Where `run` or `extend` ended: acceptance, swap rates, counts, and all that a resume needs.
    sampler_state state;
    stop_reason stopped_by = stop_reason::none;

private:
    void adopt_shape(const sampler_state& seen) {
        detail::require(rung_ >= 0 && rung_ < seen.rungs(), "a chain asks for rung ", rung_,
                        " of a ladder with rungs 0 to ", seen.rungs() - 1);
        walkers_ = seen.walkers_per_rung();
        dimension_ = seen.dimension();
        blob_size_ = seen.walkers.tempered.blobs.cols();
        betas_ = seen.betas;
    }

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
