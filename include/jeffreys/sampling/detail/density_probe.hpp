#pragma once

#include <jeffreys/sampling/periods.hpp>
#include <jeffreys/sampling/state.hpp>

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

namespace jeffreys::detail {

/// Evaluates rows of a set. A point at which the density fails gets -inf.
using trial_function = std::function<void(walker_set&, std::span<const Index>)>;

/// Looks at the density at points of the library's own choosing, a batch at a time.
class density_probe {
public:
    density_probe(const sampler_state& state, std::span<const period> circles, trial_function trial)
        : set(state.walkers), periods(circles), trial_(std::move(trial)), rows_(set.size()) {
        std::iota(rows_.begin(), rows_.end(), 0);
    }

    /// For each i below `count`, calls place(i, point) and later read(i, its row of `set`).
    void visit(Index count, const std::function<void(Index, vector_ref)>& place,
               const std::function<void(Index, Index)>& read) {
        for (Index first = 0; first < count; first += set.size()) {
            const Index size = std::min(set.size(), count - first);
            for (Index row = 0; row < size; ++row) {
                place(first + row, set.points.row(row));
                wrap(periods, set.points.row(row));
            }
            trial_(set, std::span(rows_).first(size));
            for (Index row = 0; row < size; ++row) {
                read(first + row, row);
            }
        }
    }

    walker_set set;
    std::span<const period> periods;

private:
    trial_function trial_;
    std::vector<Index> rows_;
};

/// Whether a move could go on from this row.
inline bool is_usable(const walker_set& set, Index row, double beta) {
    return set.log_density(row, beta) > -infinity && set.reference.gradients.row(row).allFinite() &&
           (beta == 0 || set.tempered.gradients.row(row).allFinite());
}

} // namespace jeffreys::detail
