#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

#include <algorithm>
#include <concepts>
#include <functional>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// The outputs of some points: held if they fit, and otherwise decoded each time. That is done
/// point by point, as in a slab's density, so that both agree on who is inside. It borrows the
/// decoder and the executor.
class section_outputs {
public:
    template <decoder Decoder>
    section_outputs(const Decoder& map, matrix points, executor_view runner)
        : map_([&map](const vector& point) { return vector(map.output(point)); }),
          points_(std::move(points)), size_(map.output_size()), runner_(std::move(runner)) {
        if (rows_that_fit(count(), size_) == count()) {
            matrix all(count(), size_);
            for_each(0, count(), [&](Index i) { all.row(i) = output(i).transpose(); });
            held_ = std::move(all);
        }
    }

    const matrix& points() const { return points_; }
    Index size() const { return size_; }

    /// direction . output, for each point.
    vector along(const vector& direction) const {
        vector offsets(count());
        for_each(0, count(), [&](Index i) { offsets[i] = direction.dot(output(i)); });
        return offsets;
    }

    /// The difference of the two outputs that are furthest apart, without their parts along the
    /// rows of an orthonormal basis. No two are further apart than the sum of their distances from
    /// a centre, so the search begins with the outermost, and can leave out most pairs.
    vector longest_chord(const matrix& basis) const {
        const vector centre = rough_centre();
        const auto place = [&](Index i) {
            vector row = output(i) - centre;
            remove_parts(basis, row);
            return row;
        };
        vector radii(count());
        for_each(0, count(), [&](Index i) { radii[i] = place(i).norm(); });
        const std::vector<Index> order = descending_order(radii);
        const auto point = [&](Index rank) { return order.begin()[rank]; };

        struct chord {
            double length = 0;
            Index from = 0; // ranks in that order
            Index to = 0;
        };
        chord longest;
        const auto might_win = [&](Index a, Index b) {
            return b < count() && radii[point(a)] + radii[point(b)] > longest.length;
        };
        // A block of ends is held while the later ones pass by. The first is of one, for a bound.
        for (Index first = 0, rows = 1; might_win(first, first + 1);) {
            matrix block(rows, size_);
            for_each(0, rows, [&](Index a) { block.row(a) = place(point(first + a)).transpose(); });
            Index end = first + 1;
            while (might_win(first, end)) {
                ++end;
            }
            std::vector<chord> found(order.size());
            for_each(first + 1, end, [&](Index b) {
                const vector other = place(point(b));
                chord& best = found.begin()[b];
                for (Index a = first; a < std::min(first + rows, b) && might_win(a, b); ++a) {
                    const double length = (block.row(a - first).transpose() - other).norm();
                    best = length > best.length ? chord{length, a, b} : best;
                }
            });
            for (const chord& one : found) {
                longest = one.length > longest.length ? one : longest;
            }
            first += rows;
            rows = rows_that_fit(std::min<Index>(count() - first, 128), size_);
        }
        return place(point(longest.from)) - place(point(longest.to));
    }

private:
    Index count() const { return points_.rows(); }

    vector output(Index i) const {
        interruption_point();
        return held_.size() > 0 ? vector(held_.row(i)) : map_(points_.row(i).transpose());
    }

    vector rough_centre() const {
        const Index used = std::min<Index>(count(), 200);
        vector sum = vector::Zero(size_);
        for (Index i = 0; i < used; ++i) {
            sum += output(i * count() / used);
        }
        return sum / static_cast<double>(used);
    }

    template <std::invocable<Index> Task>
    void for_each(Index first, Index end, const Task& task) const {
        runner_.run(end - first, [&](Index i, Index /*worker*/) { task(first + i); });
    }

    std::function<vector(const vector&)> map_;
    matrix points_;
    Index size_;
    executor_view runner_;
    matrix held_;
};

} // namespace jeffreys::detail
