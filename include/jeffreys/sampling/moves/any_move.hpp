#pragma once

#include <jeffreys/sampling/concepts.hpp>
#include <jeffreys/sampling/detail/ensemble_driver.hpp>
#include <jeffreys/sampling/detail/evaluator_view.hpp>

#include <functional>
#include <string>

namespace jeffreys {

/// Holds any move, for a choice at run time. A seed gives the chain that the move itself would.
class any_move {
public:
    template <class Move>
        requires(!std::same_as<Move, any_move>) && sampler_move<Move>
    any_move(const Move& move)
        : description_(detail::description_of(move)),
          needs_([move](Index dimension) { return detail::needs_of(move, dimension); }),
          advance_([full = detail::as_full_move(move)](detail::erased_context& context) mutable {
              full.advance(context);
          }) {}

    move_needs needs(Index dimension) const { return needs_(dimension); }
    const std::string& description() const { return description_; }

    template <batch_evaluator Evaluator>
    void advance(step_context<Evaluator>& context) {
        detail::with_erased(context, advance_);
    }

private:
    std::string description_;
    std::function<move_needs(Index)> needs_;
    std::function<void(detail::erased_context&)> advance_;
};

static_assert(full_move<any_move>);

} // namespace jeffreys
