#pragma once

#include <jeffreys/sampling/detail/ensemble_driver.hpp>
#include <jeffreys/sampling/detail/evaluator_view.hpp>
#include <jeffreys/sampling/moves/detail/guided/latest_rows.hpp>
#include <jeffreys/sampling/moves/detail/guided/normal_mixture.hpp>
#include <jeffreys/sampling/moves/detail/hamiltonian/adaptation.hpp>

#include <numeric>

namespace jeffreys::detail {

/// Takes the coldest rung between the modes of a guide, which paths seldom do. Proposals are
/// independent draws from a normal mixture, which warm-up fits to the ends of its walks if they are
/// many.
class mode_jumps {
public:
    enum slot : Index {
        ends,  // how many walks were noted; its array has the latest
        parts, // how many fits were made; its array has the mixture
        size
    };

    /// Notes where the walks of a step of warm-up have ended, and at times fits the mixture anew.
    static void learn(erased_context& context, double* slots, const walker_set& walked) {
        sampler_state& state = context.state;
        const Index walkers = state.walkers_per_rung();
        const Index dimension = state.dimension();
        const Index all = state.plan.warmup * walkers;
        const double due = 0.25 * (1 + slots[parts]) * static_cast<double>(state.plan.warmup);
        if (all < 512 * dimension || dimension > 32 || !context.periods.empty() ||
            slots[parts] == 3) {
            return;
        }
        matrix& kept = tuning_array(state, slots + ends);
        if (state.step % divide_up(all, 2 * most_ends) == 0) {
            for (Index row = 0; row < walkers; ++row) {
                next_row(kept, slots[ends], most_ends, dimension) = walked.points.row(row);
            }
        }
        if (static_cast<double>(state.step) >= due && kept.rows() > 100 * dimension) {
            tuning_array(state, slots + parts) = fit_normal_mixture(
                kept, std::min<Index>(kept.rows() / (25 * dimension), 24), context.random);
            kept.conservativeResize(++slots[parts] < 3 ? kept.rows() : 0, dimension);
        }
    }

    /// `inner` has the walkers on the guide. Each jump costs one batch of it.
    void take(erased_context& inner, const matrix& fitted, Index jumps) {
        sampler_state& state = inner.state;
        if (fitted.size() == 0) {
            return;
        }
        require(fitted.cols() == normal_mixture::columns(state.dimension()),
                "this state's mixture is for another dimension");
        const normal_mixture mixture(fitted, state.dimension());
        trials_ = state.walkers;
        rows_.resize(state.walkers_per_rung());
        std::iota(rows_.begin(), rows_.end(), 0);
        at_walkers_.resize(state.walkers_per_rung());
        for (const Index row : rows_) {
            at_walkers_[row] = mixture.log_density(&state.walkers.points(row, 0), shares_);
        }
        for (; jumps > 0; --jumps) {
            for (const Index row : rows_) {
                mixture.draw(inner.random, &trials_.points(row, 0));
            }
            inner.evaluator.evaluate(trials_, rows_);
            for (const Index row : rows_) {
                const double there = mixture.log_density(&trials_.points(row, 0), shares_);
                if (accept_or_reject(state, trials_, row, at_walkers_[row] - there, inner.random)) {
                    at_walkers_[row] = there;
                }
            }
        }
    }

private:
    static constexpr Index most_ends = 8192;

    walker_set trials_;
    std::vector<Index> rows_;
    vector at_walkers_;
    vector shares_;
};

} // namespace jeffreys::detail
