#pragma once

#include <jeffreys/core/any_density.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/sampling/detail/constrained_batch.hpp>
#include <jeffreys/sampling/failures.hpp>
#include <jeffreys/sampling/posterior.hpp>
#include <jeffreys/sampling/state.hpp>

#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace jeffreys::detail {

/// How much care a target's reference needs: none, one thread's, or that of a likelihood.
enum class reference_cost { flat, cheap, costly };

template <log_density Reference>
reference_cost cost_of([[maybe_unused]] const Reference& reference) {
    if constexpr (requires {
                      { reference.cost } -> std::same_as<const reference_cost&>;
                  }) {
        return reference.cost;
    }
    return std::same_as<Reference, flat_density> ? reference_cost::flat
           : region<Reference>                   ? reference_cost::cheap
                                                 : reference_cost::costly;
}

/// Has other processes fill in a row of results for each point: [value, gradient, blob].
using remote_rows =
    std::function<std::optional<row_failure>(const matrix& points, matrix& results)>;

/// Evaluates the reference, then the tempered term wherever the reference allows, and deals with
/// failures. It counts into the state that it was last bound to, and obeys its constraints.
class target_evaluator {
public:
    target_evaluator(const any_density& reference, reference_cost cost, const any_density& tempered,
                     Index workers, on_failure policy);

    bool differentiable() const {
        return reference_[0].differentiable() && tempered_[0].differentiable();
    }
    Index blob_size() const { return tempered_[0].blob_size(); }
    void bind(sampler_state& state) { state_ = &state; }

    void evaluate(walker_set& set, std::span<const Index> rows, const executor_view& runner,
                  const remote_rows& remote = {});

    /// The same with a guide for the tempered term, one copy a worker, on this process alone. It is
    /// -inf where it gives no finite value and gradient. A reference without a gradient gets zeros.
    void evaluate_guide(walker_set& set, std::span<const Index> rows, const executor_view& runner,
                        std::vector<any_density>& guides);

    /// Evaluations within `work` are of points that no move proposed, and -inf if they fail.
    void on_trial(const std::function<void()>& work);

    /// Whether the arithmetic at a row leaves the range of floating point.
    bool overflows_at(walker_set set, Index row);

    /// What each process does with its share of a remote batch.
    std::optional<row_failure> evaluate_share(const matrix& points, matrix& results,
                                              const executor_view& runner);

private:
    std::span<const Index> evaluate_reference(walker_set& set, std::span<const Index> rows,
                                              const executor_view& runner);
    void evaluate_terms(walker_set& set, std::span<const Index> rows, const executor_view& runner,
                        const remote_rows& remote);
    void settle_failures(const char* name, std::vector<any_density>& copies, const matrix& points,
                         std::span<const Index> rows, term_values& term,
                         const first_exception& failure);
    bool is_excused(const matrix& points, Index row, const term_values& term,
                    std::vector<any_density>& copies);
    [[noreturn]] void stop(const char* name, const matrix& points, const term_values& term,
                           Index row, const first_exception& failure) const;

    reference_cost cost_;
    on_failure policy_;
    bool on_trial_ = false;
    std::vector<any_density> reference_; // a copy for each worker
    std::vector<any_density> tempered_;
    std::vector<Index> allowed_;
    constrained_batch constrained_;
    constrained_batch guided_;
    sampler_state* state_ = nullptr;
};

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/sampling/detail/target_evaluator.ipp>
#endif
