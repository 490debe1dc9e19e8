#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/ensemble_driver.hpp>
#include <jeffreys/sampling/pivot_walk.hpp>
#include <jeffreys/sampling/start.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace jeffreys {

/// For a density that gathers where d of the hyperplanes W x + b = 0 meet, at any distance from the
/// origin: the Jeffreys density of an unbounded decoder whose first layer is sigmoid(W x + b).
/// Walkers hop between these vertices as the simplex method does, guided by that layer's volume
/// alone, and one evaluation of the density then accepts or rejects the whole walk (Liu 2001,
/// surrogate transitions). It is exact for any density. Warm-up tunes the length of the walk.
class pivot_move {
public:
    /// One plane a row. For a tanh layer, give twice its weights and biases.
    pivot_move(matrix normals, vector offsets)
        : normals_(std::move(normals)), offsets_(std::move(offsets)) {}

    move_needs needs(Index dimension) const {
        detail::require(normals_.cols() == dimension && normals_.rows() == offsets_.size(),
                        "the pivot move has ", normals_.rows(), " normals of size ",
                        normals_.cols(), " and ", offsets_.size(),
                        " offsets, for a density of dimension ", dimension, "; they must agree");
        detail::require(normals_.allFinite() && offsets_.allFinite() && spanning_,
                        "the pivot move needs finite planes whose normals span every dimension");
        return {.walkers = 1, .spanning = false, .tuning = 1};
    }

    static std::string description() { return "pivot"; }

    template <batch_evaluator Evaluator>
    void advance(step_context<Evaluator>& context) {
        sampler_state& state = context.state;
        const Index walkers = state.walkers_per_rung();
        auto log_pivots = context.tuning.col(0);
        proposals_.resize_like(state.walkers, state.walkers.size());
        proposals_.points = state.walkers.points;
        corrections_.resize(state.walkers.size());
        walks_.resize(context.evaluator.runner().workers());
        const std::uint64_t seed = context.random();
        // Where the later layers matter most, near the origin, only a short walk is ever accepted.
        const bool cut_short =
            context.random.uniform() < (2 * state.step < state.plan.warmup ? 0.9 : 0.2);
        context.evaluator.runner().run(state.walkers.size(), [&](Index row, Index worker) {
            random_stream random(seed, row);
            const double log_length =
                log_pivots[row / walkers] * (cut_short ? random.uniform() : 1);
            corrections_[row] =
                walks_[worker].walk(normals_, offsets_, std::llround(std::exp(log_length)), random,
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

private:
    static constexpr double target_acceptance = 0.3;

    /// The rank of the normals is that of the flat through them and the origin.
    static bool spans(const matrix& normals) {
        matrix points = matrix::Zero(normals.rows() + 1, normals.cols());
        points.bottomRows(normals.rows()) = normals;
        return detail::affine_rank(points) == normals.cols();
    }

    matrix normals_;
    vector offsets_;
    bool spanning_ = spans(normals_);
    walker_set proposals_;
    vector corrections_;
    std::vector<detail::pivot_walk> walks_;
    std::vector<Index> pending_;
};

static_assert(full_move<pivot_move>);

} // namespace jeffreys
