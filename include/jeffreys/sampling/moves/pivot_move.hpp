#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/detail/evaluator_view.hpp>
#include <jeffreys/sampling/start.hpp>

#include <any>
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

    move_needs needs(Index dimension) const;

    static std::string description() { return "pivot"; }

    template <batch_evaluator Evaluator>
    void advance(step_context<Evaluator>& context) {
        detail::with_erased(context, [this](detail::erased_context& erased) { step(erased); });
    }

private:
    static constexpr double target_acceptance = 0.3;

    void step(detail::erased_context& context);

    /// The rank of the normals is that of the flat through them and the origin.
    static bool spans(const matrix& normals);

    matrix normals_;
    vector offsets_;
    bool spanning_ = spans(normals_);
    walker_set proposals_;
    vector corrections_;
    std::any walks_; // one for each worker
    std::vector<Index> pending_;
};

static_assert(full_move<pivot_move>);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/sampling/moves/detail/pivot_move.ipp>
#endif
