#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/sampling/failures.hpp>
#include <jeffreys/sampling/posterior.hpp>
#include <jeffreys/sampling/remote_evaluation.hpp>
#include <jeffreys/sampling/state.hpp>
#include <jeffreys/sampling/term_evaluator.hpp>

#include <cmath>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// Evaluates the reference, then the tempered term wherever the reference allows, and deals with
/// failures. It counts into the state that it was last bound to.
template <tempered_target Target, executor Executor>
class target_evaluator {
    using reference_type = std::remove_cvref_t<decltype(std::declval<const Target&>().reference())>;
    using tempered_type = std::remove_cvref_t<decltype(std::declval<const Target&>().tempered())>;

    static constexpr bool flat = std::same_as<reference_type, flat_density>;
    static constexpr bool cheap_reference = flat || region<reference_type>;

public:
    static constexpr bool differentiable =
        differentiable_density<reference_type> && differentiable_density<tempered_type>;
    static constexpr bool bounded = bounded_density<reference_type>;
    static constexpr Index blob_size = blob_size_of<tempered_type>();
    static_assert(blob_size_of<reference_type>() == 0, "only the likelihood may return a blob");

    target_evaluator(Target target, Executor runner, on_failure policy)
        : target_(std::move(target)), executor_(std::move(runner)), policy_(policy),
          reference_(target_.reference(), cheap_reference ? 1 : executor_.workers()),
          tempered_(target_.tempered(), executor_.workers()) {}

    const Target& target() const { return target_; }
    const Executor& runner() const { return executor_; }
    void bind(sampler_state& state) { state_ = &state; }

    double next_wall(const vector_view& point, const vector_view& velocity, vector_ref normal) const
        requires bounded
    {
        return target_.reference().next_wall(point, velocity, normal);
    }

    void evaluate(walker_set& set, std::span<const Index> rows) {
        if constexpr (flat) {
            for (const Index row : rows) {
                set.reference.values[row] = 0;
            }
            set.reference.gradients.setZero();
        } else {
            rows = evaluate_reference(set, rows);
        }
        first_exception failure;
        if constexpr (distributed_executor<Executor>) {
            failure = evaluate_remotely(tempered_, executor_, set.points, rows, set.tempered);
        } else {
            failure = tempered_.evaluate(executor_, set.points, rows, set.tempered);
        }
        state_->evaluations += std::ssize(rows);
        settle_failures(flat ? "density" : "likelihood", set.points, rows, set.tempered, failure);
    }

    void serve()
        requires distributed_executor<Executor>
    {
        executor_.serve([&](const matrix& points, matrix& results) {
            return evaluate_share(tempered_, executor_, points, results);
        });
    }

private:
    /// Returns the rows that it does not reject.
    std::span<const Index> evaluate_reference(walker_set& set, std::span<const Index> rows) {
        first_exception failure;
        if constexpr (cheap_reference) {
            failure = reference_.evaluate(serial_executor{}, set.points, rows, set.reference);
        } else {
            failure = reference_.evaluate(executor_, set.points, rows, set.reference);
        }
        settle_failures("prior", set.points, rows, set.reference, failure);
        allowed_.reserve(set.size());
        allowed_.clear();
        for (const Index row : rows) {
            if (set.reference.values[row] > -infinity) {
                allowed_.push_back(row);
            } else {
                set.tempered.values[row] = -infinity;
            }
        }
        return allowed_;
    }

    void settle_failures(const char* name, const matrix& points, std::span<const Index> rows,
                         term_values& term, const first_exception& failure) {
        for (const Index row : rows) {
            if (term.values[row] < infinity) [[likely]] {
                continue;
            }
            if (policy_ == on_failure::stop) {
                stop(name, points, term, row, failure);
            }
            term.values[row] = -infinity;
            term.blobs.row(row).setConstant(not_a_number);
            ++state_->failures;
        }
    }

    [[noreturn]] void stop(const char* name, const matrix& points, const term_values& term,
                           Index row, const first_exception& failure) const {
        const bool threw = failure.thrown && *failure.row == row;
        const std::string what = threw ? "threw \"" + message_of(failure.thrown) + "\""
                                 : std::isnan(term.values[row]) ? "returned NaN"
                                                                : "returned +inf";
        density_error report(text(
            "the ", name, " ", what, " at step ", state_->step, ", for ",
            walker_text(row, state_->walkers_per_rung()), " at ", point_text(points.row(row)),
            points.row(row).cwiseAbs().maxCoeff() > 1e100
                ? "; the walkers have run off toward infinity, so the density's integral, or the "
                  "manifold's volume, is infinite; give a bounded region"
                : "; return -inf to reject a point, or ask for failures to be rejected and "
                  "counted"));
        report.position = points.row(row);
        report.cause = threw ? failure.thrown : nullptr;
        throw density_error(std::move(report));
    }

    Target target_;
    Executor executor_;
    on_failure policy_;
    term_evaluator<reference_type> reference_;
    term_evaluator<tempered_type> tempered_;
    std::vector<Index> allowed_;
    sampler_state* state_ = nullptr;
};

} // namespace jeffreys::detail
