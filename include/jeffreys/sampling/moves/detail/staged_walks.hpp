#pragma once

#include <jeffreys/core/any_density.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/sampling/moves/detail/pivot_walk.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// One walker's part in a step of staged walks.
struct staged_task {
    random_stream random;
    double beta;
    Index pivots; ///< In a stage.
    Index stages;
    double correction = 0; ///< That makes all stages together a proposal for any density.
    Index moved = 0;       ///< Stages that proposed another point,
    Index passed = 0;      ///< and those that were accepted.
};

/// Metropolis chains on (V exp(g))^beta, with V the first layer's volume and g a guide. Each stage
/// proposes a pivot walk. A few walkers go in step, to share their trips through the guide's
/// weights; none depends on another.
class alignas(64) staged_walks {
public:
    void take(const matrix& normals, const vector& offsets, any_density& guide,
              std::span<staged_task> tasks, matrix_ref points) {
        const Index count = points.rows();
        walks_.resize(count);
        before_.resize(count);
        for (vector* each : {&values_, &proposed_, &falls_}) {
            each->resize(count);
        }
        for (Index i = 0; i < count; ++i) {
            walks_[i].begin(normals, offsets, points.row(i), tasks[i].random);
        }
        guide.values(points, values_);
        const Index most = std::ranges::max_element(tasks, {}, &staged_task::stages)->stages;
        for (Index stage = 0; stage < most; ++stage) {
            interruption_point();
            ends_ = points;
            for (Index i = 0; i < count; ++i) {
                before_[i] = walks_[i];
                falls_[i] = walks_[i].walk(stage < tasks[i].stages ? tasks[i].pivots : 0,
                                           tasks[i].random, ends_.row(i));
            }
            guide.values(ends_, proposed_);
            for (Index i = 0; i < count; ++i) {
                if (passes(tasks[i], falls_[i], proposed_[i] - values_[i])) {
                    points.row(i) = ends_.row(i);
                    values_[i] = proposed_[i];
                } else {
                    std::swap(walks_[i], before_[i]);
                }
            }
        }
    }

private:
    /// No stage starts or ends where the guide is not finite.
    static bool passes(staged_task& task, double fall, double guide_gain) {
        if (fall == -infinity) {
            return false;
        }
        ++task.moved;
        const double gain = task.beta * (guide_gain - fall);
        const bool passed = std::isfinite(gain) && fall + gain > -task.random.exponential();
        task.correction -= passed ? gain : 0;
        task.passed += passed ? 1 : 0;
        return passed;
    }

    std::vector<pivot_walk> walks_;
    std::vector<pivot_walk> before_; // the stage
    matrix ends_;
    vector values_;
    vector proposed_;
    vector falls_; // of log V
};

} // namespace jeffreys::detail
