#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/detail/evaluator_view.hpp>
#include <jeffreys/sampling/moves/hamiltonian_options.hpp>

#include <any>
#include <string>

namespace jeffreys {

/// Hamiltonian Monte Carlo with all walkers in step. Warm-up first takes the walkers to the bulk.
/// Then each rung tunes its step size, its metric by the Fisher divergence, and its path length by
/// the ChEES criterion (Hoffman, Radul and Sountsov 2021). Paths reflect at the walls of a region.
class hamiltonian_move {
public:
    hamiltonian_move() = default;

    explicit hamiltonian_move(hamiltonian_options options);

    move_needs needs(Index dimension) const;

    std::string description() const;

    template <batch_evaluator Evaluator>
    void advance(step_context<Evaluator>& context) {
        static_assert(
            Evaluator::differentiable,
            "the Hamiltonian move needs gradients: give the prior and the likelihood a member "
            "value_and_gradient(point, gradient), or wrap a lambda in with_gradient");
        detail::with_erased(context, [this](detail::erased_context& erased) { step(erased); });
    }

private:
    void step(detail::erased_context& context);

    hamiltonian_options options_;
    std::any scratch_;
};

static_assert(full_move<hamiltonian_move>);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/sampling/moves/detail/hamiltonian_move.ipp>
#endif
