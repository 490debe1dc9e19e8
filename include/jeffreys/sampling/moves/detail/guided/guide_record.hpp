#pragma once

#include <jeffreys/core/guide.hpp>
#include <jeffreys/sampling/moves/detail/guided/latest_rows.hpp>
#include <jeffreys/sampling/state.hpp>
#include <jeffreys/statistics/detail/quantiles.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

namespace jeffreys::detail {

/// The steps of warm-up before which a guide is fitted. Their gaps grow, and the last leaves time
/// to tune the paths to it.
class fit_schedule {
public:
    explicit fit_schedule(const sampler_state& state)
        : last_(static_cast<Index>(0.85 * static_cast<double>(state.plan.warmup))),
          least_(divide_up(128, state.walkers.size())) {}

    Index last() const { return last_; }
    Index first() const { return at_or_after(0); }

    /// In a mixture a move may miss the step itself. `latest` is that of the last fit, or -1.
    bool is_due(Index step, Index latest) const { return step >= at_or_after(latest + 1); }

private:
    Index at_or_after(Index step) const {
        const auto earlier = [](Index x) { return 5 * x / 8; };
        Index found = last_;
        while (earlier(found) >= std::max(step, least_)) {
            found = earlier(found);
        }
        return found;
    }

    Index last_;
    Index least_;
};

/// A view of warm-up's latest true evaluations, and of the walkers at each step. A row is a point
/// in the user's coordinates, its tempered term and its rung.
class guide_record {
public:
    guide_record(const sampler_state& state, matrix& rows, double& count)
        : state_(state), rows_(rows), count_(count), size_(state.chain_dimension()),
          most_(std::max(std::clamp<Index>((Index{1} << 20) / size_, 1 << 12, 1 << 16),
                         4 * state.walkers.size())) {}

    void add(const walker_set& set, Index row) {
        const Index rung = row / state_.walkers_per_rung();
        if (set.reference.values[row] == -infinity || state_.betas[rung] == 0) {
            return;
        }
        auto entry = next_row(rows_, count_, most_, size_ + 2);
        if (state_.constraints.empty()) {
            entry.head(size_) = set.points.row(row);
        } else {
            state_.constraints.constrain(set.points.row(row), entry.head(size_));
        }
        entry.tail(2) << set.tempered.values[row], static_cast<double>(rung);
    }

    /// An error matters by beta^2, and by how long a walker stayed, as it does where the guide is
    /// too low. Far below its rung's walkers a point need only be known to be low, so its value is
    /// drawn in and its weight falls.
    guide_data data() const {
        const Index walkers = state_.walkers_per_rung();
        vector floors(state_.rungs());
        for (Index rung = 0; rung < floors.size(); ++rung) {
            floors[rung] = sorted_quantile(
                sorted_copy(state_.walkers.tempered.values.segment(rung * walkers, walkers)), 0.1);
        }
        const double reach = 2 + std::sqrt(static_cast<double>(state_.dimension()));
        const std::vector<Index> visits = count_visits();
        const Index count = rows_.rows() - std::ranges::count(visits, 0);
        guide_data found{matrix(count, size_), vector(count), vector(count)};
        for (Index i = 0, k = 0; i < rows_.rows(); ++i) {
            if (visits[i] == 0) {
                continue;
            }
            const auto rung =
                std::clamp<Index>(std::llround(rows_(i, size_ + 1)), 0, state_.rungs() - 1);
            const double beta = state_.betas[rung];
            const double value = rows_(i, size_);
            const double depth = std::min(beta * (floors[rung] - value) / reach, 30.0);
            found.points.row(k) = rows_.row(i).head(size_);
            found.values[k] = depth < 30 ? value : floors[rung] - depth * reach / beta;
            found.weights[k++] = static_cast<double>(std::min<Index>(visits[i], 10)) * beta * beta /
                                 std::pow(std::max(depth, 1.0), 2);
        }
        found.weights *=
            static_cast<double>(count) / static_cast<double>(std::max<Index>(rows_.rows(), 1));
        return found;
    }

    void clear() {
        rows_.resize(0, 0);
        count_ = 0;
    }

private:
    /// How often each row's point was recorded, or 0 if an earlier row has it.
    std::vector<Index> count_visits() const {
        std::map<std::pair<double, double>, Index> firsts;
        std::vector<Index> visits(rows_.rows());
        for (Index i = 0; i < rows_.rows(); ++i) {
            ++visits[firsts.try_emplace({rows_(i, 0), rows_(i, size_)}, i).first->second];
        }
        return visits;
    }

    const sampler_state& state_;
    matrix& rows_;
    double& count_;
    Index size_;
    Index most_;
};

} // namespace jeffreys::detail
