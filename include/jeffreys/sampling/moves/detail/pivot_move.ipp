#pragma once

#include <jeffreys/sampling/detail/ensemble_driver.hpp>
#include <jeffreys/sampling/detail/start_checks.hpp>
#include <jeffreys/sampling/moves/detail/pivot_walk.hpp>
#include <jeffreys/sampling/moves/pivot_move.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace jeffreys {

JEFFREYS_INLINE move_needs pivot_move::needs(Index dimension) const {
    detail::require(normals_.cols() == dimension && normals_.rows() == offsets_.size(),
                    "the pivot move has ", normals_.rows(), " normals of size ", normals_.cols(),
                    " and ", offsets_.size(), " offsets, for a density of dimension ", dimension,
                    "; they must agree");
    detail::require(normals_.allFinite() && offsets_.allFinite() && spanning_,
                    "the pivot move needs finite planes whose normals span every dimension");
    return {.walkers = 1, .spanning = false, .tuning = 1};
}

JEFFREYS_INLINE bool pivot_move::spans(const matrix& normals) {
    matrix points = matrix::Zero(normals.rows() + 1, normals.cols());
    points.bottomRows(normals.rows()) = normals;
    return detail::affine_rank(points) == normals.cols();
}

JEFFREYS_INLINE void pivot_move::step(detail::erased_context& context) {
    sampler_state& state = context.state;
    const Index walkers = state.walkers_per_rung();
    auto log_pivots = context.tuning.col(0);
    proposals_.resize_like(state.walkers, state.walkers.size());
    proposals_.points = state.walkers.points;
    corrections_.resize(state.walkers.size());
    auto& walks = detail::scratch_in<std::vector<detail::pivot_walk>>(walks_);
    walks.resize(context.evaluator.runner().workers());
    const std::uint64_t seed = context.random();
    // Where the later layers matter most, near the origin, only a short walk is ever accepted.
    const bool cut_short =
        context.random.uniform() < (2 * state.step < state.plan.warmup ? 0.9 : 0.2);
    context.evaluator.runner().run(state.walkers.size(), [&](Index row, Index worker) {
        random_stream random(seed, row);
        const double log_length = log_pivots[row / walkers] * (cut_short ? random.uniform() : 1);
        walks[worker].begin(normals_, offsets_, proposals_.points.row(row), random);
        corrections_[row] = walks[worker].walk(std::llround(std::exp(log_length)), random,
                                               proposals_.points.row(row));
    });
    pending_.reserve(state.walkers.size());
    pending_.clear();
    for (Index row = 0; row < state.walkers.size(); ++row) {
        if (corrections_[row] > -infinity) {
            pending_.push_back(row);
        }
    }
    context.evaluator.evaluate(proposals_, pending_);
    const bool tuning = state.step < state.plan.warmup && !cut_short;
    const double gain = tuning ? 1 / std::sqrt(static_cast<double>(state.step + 1)) : 0;
    for (const Index row : pending_) {
        const bool accepted =
            detail::accept_or_reject(state, proposals_, row, corrections_[row], context.random);
        double& tuned = log_pivots[row / walkers];
        tuned = std::clamp(tuned + gain * ((accepted ? 1 : 0) - target_acceptance) /
                                       static_cast<double>(walkers),
                           0.0, std::log(16 * static_cast<double>(state.dimension())));
    }
}

} // namespace jeffreys
