#pragma once

#include <jeffreys/core/types.hpp>

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace jeffreys::detail {

/// The outputs of a costly decoder at a run's samples. A log volume computes them anyway, and
/// offers them here. Those of rejected proposals are dropped after each step. Any thread may call.
class output_store {
public:
    /// Past this many bytes, outputs are computed again when they are wanted.
    static constexpr Index capacity = Index{1} << 27;

    /// Forgets all. Offers count only while it is open.
    void reset(bool open);

    void offer(const vector_view& point, const vector& output);

    /// Keeps the outputs of the first `sampled` walkers for good, and the others' for now.
    void settle(const matrix& walkers, Index sampled);

    void keep(const vector_view& point, const vector& output);

    /// Empty if it was not kept.
    vector find(const vector_view& point) const;

    /// A row for each kept point: its coordinates, then its outputs.
    matrix table() const;

private:
    using entries = std::map<std::string, vector>; // by the bytes of the point

    static void add(entries& to, const vector_view& point, const vector& output);

    mutable std::mutex mutex_;
    entries offered_;
    entries kept_;
    bool open_ = false;
};

/// Null where nothing is kept.
using shared_outputs = std::shared_ptr<output_store>;

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/model/detail/output_store.ipp>
#endif
