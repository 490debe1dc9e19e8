#pragma once

#include <jeffreys/model/detail/output_store.hpp>

#include <cstring>
#include <utility>

namespace jeffreys::detail {

inline std::string bytes_of_point(const vector_view& point) {
    std::string bytes(point.size() * sizeof(double), '\0');
    std::memcpy(bytes.data(), point.data(), bytes.size());
    return bytes;
}

JEFFREYS_INLINE void output_store::add(entries& to, const vector_view& point,
                                       const vector& output) {
    const Index entry_bytes = 128 + 8 * (point.size() + output.size());
    if (std::ssize(to) < capacity / entry_bytes) {
        to.try_emplace(bytes_of_point(point), output);
    }
}

JEFFREYS_INLINE void output_store::reset(bool open) {
    const std::scoped_lock lock(mutex_);
    offered_.clear();
    kept_.clear();
    open_ = open;
}

JEFFREYS_INLINE void output_store::offer(const vector_view& point, const vector& output) {
    const std::scoped_lock lock(mutex_);
    if (open_) {
        add(offered_, point, output);
    }
}

JEFFREYS_INLINE void output_store::settle(const matrix& walkers, Index sampled) {
    const std::scoped_lock lock(mutex_);
    entries held;
    for (Index i = 0; i < walkers.rows(); ++i) {
        if (auto entry = offered_.extract(bytes_of_point(walkers.row(i)))) {
            if (i < sampled) {
                add(kept_, walkers.row(i), entry.mapped());
            }
            held.insert(std::move(entry));
        }
    }
    offered_ = std::move(held);
}

JEFFREYS_INLINE void output_store::keep(const vector_view& point, const vector& output) {
    const std::scoped_lock lock(mutex_);
    add(kept_, point, output);
}

JEFFREYS_INLINE vector output_store::find(const vector_view& point) const {
    const std::string key = bytes_of_point(point);
    const std::scoped_lock lock(mutex_);
    const auto found = kept_.find(key);
    return found != kept_.end() ? found->second : vector();
}

JEFFREYS_INLINE matrix output_store::table() const {
    const std::scoped_lock lock(mutex_);
    matrix rows;
    for (Index i = 0; const auto& [point, output] : kept_) {
        rows.resize(std::ssize(kept_),
                    std::ssize(point) / 8 + output.size()); // only the first time
        std::memcpy(rows.row(i).data(), point.data(), point.size());
        rows.row(i++).tail(output.size()) = output;
    }
    return rows;
}

} // namespace jeffreys::detail
