#pragma once

#include <jeffreys/sampling/chain.hpp>
#include <jeffreys/sampling/detail/step_record.hpp>

namespace jeffreys {
namespace detail {

JEFFREYS_INLINE void growing_values::append(const vector_view& more) {
    if (size_ + more.size() > values_.size()) {
        values_.conservativeResize(2 * size_ + more.size());
    }
    values_.segment(size_, more.size()) = more;
    size_ += more.size();
}

} // namespace detail

JEFFREYS_INLINE void chain::operator()(const sampler_state& seen) {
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

JEFFREYS_INLINE matrix chain::coordinate(Index i) const {
    return points().col(i).reshaped<Eigen::RowMajor>(steps_, walkers_);
}

JEFFREYS_INLINE matrix chain::read_steps(Index first, Index count) const {
    return points().middleRows(first * walkers_, count * walkers_);
}

JEFFREYS_INLINE matrix chain::read_blobs(Index first, Index count) const {
    return blobs().middleRows(first * walkers_, count * walkers_);
}

JEFFREYS_INLINE matrix chain::read_log_prob(Index first, Index count) const {
    return log_prob().middleRows(first, count);
}

JEFFREYS_INLINE matrix chain::read_log_likelihood(Index first, Index count) const {
    return log_likelihood().middleRows(first, count);
}

JEFFREYS_INLINE void chain::adopt_shape(const sampler_state& seen) {
    detail::require(rung_ >= 0 && rung_ < seen.rungs(), "a chain asks for rung ", rung_,
                    " of a ladder with rungs 0 to ", seen.rungs() - 1);
    walkers_ = seen.walkers_per_rung();
    dimension_ = seen.chain_dimension();
    blob_size_ = seen.walkers.tempered.blobs.cols();
    betas_ = seen.betas;
}

} // namespace jeffreys
