#pragma once

#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/periods.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace jeffreys {

/// The walkers that hold still while another moves: the other half of its rung.
class partners {
public:
    partners(const matrix& points, std::span<Index> rows, std::span<const period> periods,
             vector& scratch)
        : points_(&points), rows_(rows), periods_(periods), scratch_(&scratch) {}

    Index size() const { return std::ssize(rows_); }

    Eigen::Map<const vector> operator[](Index i) const {
        return {points_->data() + rows_[i] * points_->cols(), points_->cols()};
    }

    /// Makes partners 0 to count - 1 a random choice without repeats.
    void choose(Index count, random_stream& random) {
        for (Index i = 0; i < count; ++i) {
            std::swap(rows_[i], rows_[i + random.below(size() - i)]);
        }
    }

    /// Writes to - from, taking the short way round in periodic coordinates.
    void difference(const vector_view& to, const vector_view& from, vector_ref out) const {
        out = to - from;
        detail::take_nearest_image(periods_, out);
    }

    /// Whether `offset` is the short way round. A move along a difference is reversible only then.
    bool is_nearest_image(const vector_view& offset) const {
        return std::ranges::all_of(periods_, [&](const period& p) {
            return std::abs(offset[p.coordinate]) < p.length() / 2;
        });
    }

    /// A spare vector as long as a point, so that a proposal need not allocate.
    vector& scratch() const { return *scratch_; }

private:
    const matrix* points_;
    std::span<Index> rows_;
    std::span<const period> periods_;
    vector* scratch_;
};

} // namespace jeffreys
