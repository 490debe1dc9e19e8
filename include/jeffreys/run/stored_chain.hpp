#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/checkpoint.hpp>
#include <jeffreys/io/npy.hpp>

#include <filesystem>
#include <optional>

namespace jeffreys {

/// The chain of a run folder, read a part at a time. It has the steps that were whole when it was
/// opened, so the run may still be going on.
class stored_chain {
public:
    explicit stored_chain(const std::filesystem::path& folder);

    Index steps() const { return steps_; }
    Index walkers() const { return state.walkers_per_rung(); }
    Index dimension() const { return state.chain_dimension(); }
    Index blob_size() const { return state.walkers.tempered.blobs.cols(); }
    const vector& betas() const { return state.betas; }

    matrix read_steps(Index first, Index count) const;
    matrix read_log_prob(Index first, Index count) const { return log_prob_.read(first, count); }
    matrix read_log_likelihood(Index first, Index count) const {
        return log_likelihood_.read(first, count);
    }

    matrix read_blobs(Index first, Index count) const;

    sampler_state state; ///< At the latest checkpoint.

private:
    npy_reader points_;
    npy_reader log_prob_;
    npy_reader log_likelihood_;
    std::optional<npy_reader> blobs_;
    Index steps_;
};

static_assert(chain_source<stored_chain>);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/run/detail/stored_chain.ipp>
#endif
