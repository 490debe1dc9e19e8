#pragma once

#include <jeffreys/sampling/moves/detail/guided/step.hpp>

#include <string>

namespace jeffreys::detail {

/// What an effective sample has cost by the guided move at the end of its warm-up, and what it
/// would by its rival, in log volumes. Both are counts of arithmetic, and owe nothing to the clock.
class guide_trial {
public:
    /// The state's only move is the guided one. True Hamiltonian paths would be about as long as
    /// those on the guide; a gradient costs two values, and an effective sample three paths.
    guide_trial(const sampler_state& state, bool has_gradient) {
        vector numbers = state.tuning.row(0);
        walk_adaptation walks(&numbers[guided_step::walk]);
        const path_adaptation paths(&numbers[guided_step::size]);
        const double leaps = std::clamp(paths.path_time(false) / paths.step_size(false), 1.0, 16.0);
        walks.close_round();
        guided_price_ = walks.guided.per_sample();
        rival_price_ = has_gradient ? 6 * (1 + leaps) : walks.unguided.per_sample();
    }

    bool is_won() const { return guided_price_ < rival_price_; }

    std::string finding(const char* rival) const {
        const auto words = [](double price) {
            return price < 1e6 ? text("about ", std::llround(price)) : "over a million";
        };
        return text(is_won() ? "The guide pays, and is kept"
                             : "The guide does not pay, so the run begins anew without it",
                    ": in log volumes, an effective sample should cost ", words(guided_price_),
                    " with it, and ", words(rival_price_), " by the ", rival, " move.");
    }

private:
    double guided_price_ = 0;
    double rival_price_ = 0;
};

} // namespace jeffreys::detail
