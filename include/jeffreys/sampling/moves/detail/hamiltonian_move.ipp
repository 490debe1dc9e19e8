#pragma once

#include <jeffreys/sampling/moves/detail/hamiltonian/step.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>

namespace jeffreys {

JEFFREYS_INLINE hamiltonian_move::hamiltonian_move(hamiltonian_options options)
    : options_(options) {
    detail::require(options.target_acceptance > detail::min_acceptance &&
                        options.target_acceptance < 1,
                    "the target acceptance is ", options.target_acceptance,
                    "; give a number between ", detail::min_acceptance, " and 1");
    detail::require(options.max_leaps >= 1, "max_leaps is ", options.max_leaps, "; give 1 or more");
}

JEFFREYS_INLINE move_needs hamiltonian_move::needs(Index dimension) const {
    return {.spanning = false,
            .gradients = true,
            .allows_periods = true,
            .tuning = detail::path_adaptation::size +
                      detail::metric_adaptation::size(dimension,
                                                      dimension <= options_.dense_metric_up_to),
            .continuous = true};
}

JEFFREYS_INLINE std::string hamiltonian_move::description() const {
    return options_ == hamiltonian_options{}
               ? "hamiltonian"
               : detail::text("hamiltonian(target_acceptance ", options_.target_acceptance,
                              ", max_leaps ", options_.max_leaps, ", dense_metric_up_to ",
                              options_.dense_metric_up_to, ")");
}

JEFFREYS_INLINE void hamiltonian_move::step(detail::erased_context& context) {
    detail::scratch_in<detail::hamiltonian_step>(scratch_).take(context, options_);
}

} // namespace jeffreys
