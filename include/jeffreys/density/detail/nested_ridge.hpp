#pragma once

#include <jeffreys/core/detail/gaussian_factor.hpp>
#include <jeffreys/core/executor_view.hpp>

#include <span>
#include <vector>

namespace jeffreys::detail {

/// Ridge regression on the first so many columns, for several such counts from one factorisation.
/// Column 0 is not penalised. Sums run in one order for any number of workers.
class nested_ridge {
public:
    explicit nested_ridge(Index columns)
        : columns_(columns), width_(padded(columns + 1)), sums_(width_, width_),
          turned_(width_, batch) {}

    static constexpr Index batch = 256;

    /// Takes up to a batch of rows, each with its columns and then its target.
    void add(row_span<const float> rows, Index count, const executor_view& runner) {
        constexpr Index strip = 48;
        runner.run(divide_up(width_, strip), [&](Index i, Index /*worker*/) {
            const Index first = i * strip;
            const Index height = std::min(strip, width_ - first);
            for (Index p = 0; p < count; ++p) {
                for (Index j = first; j < first + height; ++j) {
                    turned_[j][p] = rows[p][j];
                }
            }
            combine_rows(rows.from(0, first), {count}, turned_.read().from(first), height,
                         width_ - first, sums_.write().from(first, first), 1.0F);
        });
    }

    /// The coefficients for each count. None if the penalty is lost in rounding.
    std::vector<vector> solve(double penalty, std::span<const Index> counts) const {
        gaussian_factor factor;
        factor.reset(columns_);
        auto entries = factor.entries();
        vector moments(columns_);
        for (Index i = 0; i < columns_; ++i) {
            std::copy(sums_[i] + i, sums_[i] + columns_, &entries(i, i));
            entries(i, i) += i > 0 ? penalty : 0;
            moments[i] = sums_[i][columns_];
        }
        std::vector<vector> found;
        if (factor.factor()) {
            for (const Index count : counts) {
                interruption_point();
                found.push_back(factor.solved(moments.head(count)));
            }
        }
        return found;
    }

private:
    Index columns_;
    Index width_;
    padded_rows<float> sums_; // the upper triangle of rows' rows
    padded_rows<float> turned_;
};

} // namespace jeffreys::detail
