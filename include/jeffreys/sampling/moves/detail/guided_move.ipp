#pragma once

#include <jeffreys/sampling/moves/detail/guided/step.hpp>
#include <jeffreys/sampling/moves/guided_move.hpp>

namespace jeffreys {

JEFFREYS_INLINE guided_move::guided_move(guided_options options, detail::guide_source source)
    : options_(options), source_(std::move(source)) {
    detail::require(options.unguided_share >= 0 && options.unguided_share < 1,
                    "the unguided share is ", options.unguided_share,
                    "; give 0 or more, and less than 1");
    detail::require(options.guide_cost >= 0 && options.guide_cost < infinity,
                    "the guide's cost is ", options.guide_cost,
                    "; give a finite number, 0 or more");
    [[maybe_unused]] const hamiltonian_move checked(options.paths);
}

JEFFREYS_INLINE move_needs guided_move::needs(Index dimension) const {
    return {.walkers = 4,
            .spanning = false,
            .allows_periods = true,
            .tuning = detail::guided_step::size +
                      hamiltonian_move(options_.paths).needs(dimension).tuning,
            .continuous = true};
}

JEFFREYS_INLINE std::string guided_move::description() const {
    return options_ == guided_options{}
               ? "guided"
               : detail::text("guided(target_acceptance ", options_.paths.target_acceptance,
                              ", max_leaps ", options_.paths.max_leaps, ", dense_metric_up_to ",
                              options_.paths.dense_metric_up_to, ", unguided_share ",
                              options_.unguided_share, ", guide_cost ", options_.guide_cost, ")");
}

JEFFREYS_INLINE void guided_move::step(detail::erased_context& context) {
    detail::scratch_in<detail::guided_step>(scratch_).take(context, options_, source_);
}

} // namespace jeffreys
