#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/detail/quantiles.hpp>

#include <algorithm>
#include <functional>
#include <vector>

namespace jeffreys::detail {

/// Of one part of a series, measured from the series' origin.
struct tally {
    double count = 0;
    double sum = 0;
    double squares = 0;
    double lowest = infinity;
    double highest = -infinity;

    void add(const tally& more) {
        count += more.count;
        sum += more.sum;
        squares += more.squares;
        lowest = std::min(lowest, more.lowest);
        highest = std::max(highest, more.highest);
    }
    double mean() const { return sum / count; }
    double variance() const {
        return squares < infinity ? std::max(squares / count - mean() * mean(), 0.0) : infinity;
    }
};

/// A series cut in two ways: into its walkers, and into stretches of steps.
struct part_tallies {
    double origin = 0;
    Index steps = 0;
    std::vector<tally> walkers;
    std::vector<tally> stretches;

    Index first_step(Index stretch) const { return stretch * steps / std::ssize(stretches); }
};

/// read(first, count) gives those steps, one after another, in any shape.
using step_reader = std::function<matrix(Index, Index)>;

/// One pass over all steps, each of which holds `walkers` rows of the same quantities.
inline std::vector<part_tallies> tally_parts(Index steps, Index walkers, const step_reader& read) {
    const matrix last = read(steps - 1, 1);
    const Index size = last.size();
    const Index quantities = size / walkers;
    const matrix origins = column_quantiles(matrix::Map(last.data(), walkers, quantities), {0.5});
    const matrix shift = origins.replicate(walkers, 1);
    std::vector<part_tallies> all(quantities);
    for (Index j = 0; j < quantities; ++j) {
        all[j] = {origins(0, j), steps, std::vector<tally>(walkers),
                  std::vector<tally>(std::min<Index>(steps, 64))};
    }
    const Index chunk = divide_up(Index{1} << 16, size);
    for (Index stretch = 0; stretch < std::ssize(all[0].stretches); ++stretch) {
        const Index end = all[0].first_step(stretch + 1);
        std::vector<tally> cells(size);
        for (Index first = all[0].first_step(stretch); first < end; first += chunk) {
            interruption_point();
            const matrix values = read(first, std::min(chunk, end - first));
            for (Index start = 0; start < values.size(); start += size) {
                for (Index i = 0; i < size; ++i) {
                    const double value = values.data()[start + i] - shift.data()[i];
                    cells[i].add({1, value, value * value, value, value});
                }
            }
        }
        for (Index i = 0; i < size; ++i) {
            all[i % quantities].walkers[i / quantities].add(cells[i]);
            all[i % quantities].stretches[stretch].add(cells[i]);
        }
    }
    return all;
}

} // namespace jeffreys::detail
