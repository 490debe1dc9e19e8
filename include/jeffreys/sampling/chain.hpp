#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/observers.hpp>
#include <jeffreys/sampling/state.hpp>

#include <utility>
#include <vector>

namespace jeffreys {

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
        const walker_set& set = seen.walkers;
        const Index first = rung_ * walkers_;
        append(points_, set.points.data() + first * dimension_, walkers_ * dimension_);
        append(blobs_, set.tempered.blobs.data() + first * blob_size_, walkers_ * blob_size_);
        append(log_likelihood_, set.tempered.values.data(), set.size());
        for (Index row = first; row < first + walkers_; ++row) {
            log_prob_.push_back(set.log_density(row, betas_[rung_]));
        }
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

    static void append(std::vector<double>& values, const double* first, Index count) {
        values.insert(values.end(), first, first + count);
    }

    Index rung_;
    Index steps_ = 0;
    Index walkers_ = 0;
    Index dimension_ = 0;
    Index blob_size_ = 0;
    vector betas_;
    std::vector<double> points_;
    std::vector<double> blobs_;
    std::vector<double> log_prob_;
    std::vector<double> log_likelihood_;
};

static_assert(chain_source<chain> && observer<chain>);

} // namespace jeffreys
