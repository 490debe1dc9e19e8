#pragma once

#include <jeffreys/sampling/detail/ensemble_driver.hpp>
#include <jeffreys/sampling/moves/detail/guided/guide_record.hpp>
#include <jeffreys/sampling/moves/detail/hamiltonian/adaptation.hpp>
#include <jeffreys/sampling/moves/detail/staged_walks.hpp>
#include <jeffreys/sampling/moves/pivot_move.hpp>

#include <string>

namespace jeffreys::detail {

/// The pivot move with delayed acceptance. A guide, fitted in warm-up to what the later layers add
/// to the log volume, tests each of several short walks, and one true value then tests them all. It
/// is exact for any guide. Some steps are the plain move's, which a guide cannot lead astray.
template <guide_family Family>
class guided_pivots {
public:
    guided_pivots(matrix normals, vector offsets, Family family)
        : plain_(normals, offsets), normals_(std::move(normals)), offsets_(std::move(offsets)),
          family_(std::move(family)) {}

    move_needs needs(Index dimension) const {
        move_needs found = plain_.needs(dimension);
        found.tuning = size;
        return found;
    }

    static std::string description() { return "pivot(guided)"; }

    template <batch_evaluator Evaluator>
    void advance(step_context<Evaluator>& context) {
        with_erased(context, [this](erased_context& erased) { step(erased); });
    }

private:
    /// The columns of the tuning. The first is the plain move's.
    enum slot : Index {
        fitted = 1, // 1 + the step of the latest fit; its array has the guide's numbers
        recorded,   // its array has the record
        log_pivots,
        log_stages,
        size
    };

    static constexpr double plain_share = 0.15;
    static constexpr double most_stages = 20;

    void step(erased_context& context) {
        sampler_state& state = context.state;
        require(state.constraints.empty(), "guided pivots take no constraints");
        const fit_schedule fits(state);
        double& fitted_by = context.tuning(0, fitted);
        double& count = context.tuning(0, recorded);
        evaluator_view truth = context.evaluator;
        if (fitted_by <= static_cast<double>(fits.last())) {
            guide_record record(state, tuning_array(state, &count), count);
            if (fits.is_due(state.step, std::llround(fitted_by) - 1)) {
                fitted_by = static_cast<double>(state.step + 1);
                tuning_array(state, &fitted_by) = fit(record.data(), context.evaluator.runner());
            }
            if (state.step >= fits.last()) {
                record.clear();
            } else {
                truth.evaluate = [&context, record](walker_set& set,
                                                    std::span<const Index> rows) mutable {
                    context.evaluator.evaluate(set, rows);
                    for (const Index row : rows) {
                        record.add(set, row);
                    }
                };
            }
        }
        erased_context own{state, truth, context.random, context.periods, context.tuning};
        if (fitted_by > 0 && context.random.uniform() >= plain_share) {
            propose(own);
            settle(own);
        } else {
            context.tuning.col(0) =
                context.tuning.col(log_pivots); // its walk is as long as a stage
            plain_.advance(own);
        }
    }

    vector fit(guide_data data, const executor_view& runner) const {
        std::vector<hyperplane_chart> charts(runner.workers());
        runner.run(data.points.rows(), [&](Index i, Index worker) {
            const vector heights = normals_.lazyProduct(data.points.row(i).transpose()) + offsets_;
            const double first = charts[worker].log_volume(normals_, heights);
            data.values[i] -= std::isfinite(first) ? first : 0;
        });
        return family_.fit(data, runner);
    }

    void propose(erased_context& context) {
        sampler_state& state = context.state;
        const executor_view& runner = context.evaluator.runner();
        const matrix& numbers = tuning_array(state, &context.tuning(0, fitted));
        const auto wanted = vector::Map(numbers.data(), numbers.size());
        if (std::ssize(walks_) != runner.workers() || held_.size() != wanted.size() ||
            held_ != wanted) {
            guides_.assign(runner.workers(), any_density(family_.with(wanted)));
            walks_.resize(runner.workers());
            held_ = wanted;
        }
        const Index rows = state.walkers.size();
        const std::uint64_t seed = context.random();
        // Near the origin only short stages pass.
        cut_short_ = context.random.uniform() < (2 * state.step < state.plan.warmup ? 0.7 : 0.1);
        tasks_.clear();
        for (Index row = 0; row < rows; ++row) {
            const Index rung = row / state.walkers_per_rung();
            random_stream random(seed, row);
            const double share = cut_short_ ? random.uniform() : 1;
            tasks_.push_back({random, state.betas[rung],
                              std::llround(std::exp(share * context.tuning(rung, log_pivots))),
                              std::llround(std::exp(context.tuning(rung, log_stages)))});
        }
        proposals_.resize_like(state.walkers, rows);
        proposals_.points = state.walkers.points;
        const Index group = std::min<Index>(8, divide_up(rows, runner.workers()));
        runner.run(divide_up(rows, group), [&](Index task, Index worker) {
            const Index count = std::min(group, rows - task * group);
            walks_[worker].take(normals_, offsets_, guides_[worker],
                                std::span(tasks_).subspan(task * group, count),
                                proposals_.points.middleRows(task * group, count));
        });
    }

    /// Warm-up lengthens the stages while 0.55 of them pass, and adds some while 0.4 of the walks
    /// do.
    void settle(erased_context& context) {
        sampler_state& state = context.state;
        pending_.clear();
        for (Index row = 0; row < state.walkers.size(); ++row) {
            if (tasks_[row].passed > 0) {
                pending_.push_back(row);
            }
        }
        context.evaluator.evaluate(proposals_, pending_);
        const Index walkers = state.walkers_per_rung();
        const auto tune = [&](Index row, slot column, double excess, double most) {
            if (state.step < state.plan.warmup && !cut_short_) {
                const double gain = 4 / std::sqrt(static_cast<double>(state.step + 1));
                double& tuned = context.tuning(row / walkers, column);
                tuned = std::clamp(tuned + gain * excess / static_cast<double>(walkers), 0.0,
                                   std::log(most));
            }
        };
        for (Index row = 0; row < state.walkers.size(); ++row) {
            const staged_task& task = tasks_[row];
            if (task.moved > 0) {
                tune(row, log_pivots,
                     static_cast<double>(task.passed) / static_cast<double>(task.moved) - 0.55,
                     2 * static_cast<double>(state.dimension()));
            }
            if (task.passed > 0) {
                const bool accepted =
                    accept_or_reject(state, proposals_, row, task.correction, context.random);
                tune(row, log_stages, accepted ? 0.6 : -0.4, most_stages);
            }
        }
    }

    pivot_move plain_;
    matrix normals_;
    vector offsets_;
    Family family_;
    std::vector<staged_walks> walks_; // one for each worker
    std::vector<any_density> guides_; // likewise
    vector held_;                     // their numbers
    bool cut_short_ = false;
    std::vector<staged_task> tasks_;
    walker_set proposals_;
    std::vector<Index> pending_;
};

} // namespace jeffreys::detail
