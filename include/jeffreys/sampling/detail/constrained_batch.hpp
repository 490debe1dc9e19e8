#pragma once

#include <jeffreys/core/constraints.hpp>
#include <jeffreys/sampling/walker_set.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace jeffreys::detail {

/// Rows of a set in free coordinates, as a set in the user's, for the density to fill in.
class constrained_batch {
public:
    /// Returns the rows to evaluate. The others overflow or round onto a bound, and are rejected.
    std::span<const Index> enter(const constraints& rules, walker_set& free,
                                 std::span<const Index> rows) {
        const Index gradient_size = free.tempered.gradients.cols() > 0 ? rules.dimension() : 0;
        if (set.size() != free.size() || set.tempered.gradients.cols() != gradient_size) {
            set.resize_like(free, free.size());
            set.points.resize(free.size(), rules.dimension());
            set.reference.gradients.setZero(free.size(), gradient_size);
            set.tempered.gradients.setZero(free.size(), gradient_size);
            set.tempered.blobs.setZero();
        }
        inside_.clear();
        for (const Index row : rows) {
            free.reference.values[row] = rules.constrain(free.points.row(row), set.points.row(row));
            free.tempered.values[row] = -infinity;
            if (free.reference.values[row] > -infinity) {
                inside_.push_back(row);
            }
        }
        return inside_;
    }

    /// Takes the results back. The Jacobian joins the reference, which no rung tempers.
    void leave(const constraints& rules, walker_set& free) const {
        for (const Index row : inside_) {
            free.reference.values[row] += set.reference.values[row];
            free.tempered.values[row] = set.tempered.values[row];
            std::copy_n(set.tempered.blobs.row(row).data(), set.tempered.blobs.cols(),
                        free.tempered.blobs.row(row).data());
            if (set.tempered.gradients.cols() > 0) {
                const vector_view from = free.points.row(row);
                const vector_view to = set.points.row(row);
                rules.pull_back(from, to, set.reference.gradients.row(row), true,
                                free.reference.gradients.row(row));
                rules.pull_back(from, to, set.tempered.gradients.row(row), false,
                                free.tempered.gradients.row(row));
            }
        }
    }

    walker_set set;

private:
    std::vector<Index> inside_;
};

} // namespace jeffreys::detail
