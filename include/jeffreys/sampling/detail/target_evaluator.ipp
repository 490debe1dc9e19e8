#pragma once

#include <jeffreys/core/executors.hpp>
#include <jeffreys/sampling/detail/target_evaluator.hpp>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <numeric>

namespace jeffreys::detail {

/// Shares out the rows of a batch among the workers' copies of a density. Points differ in cost and
/// cores in speed, so each worker takes several slices.
inline first_exception evaluate_term(std::vector<any_density>& copies, const executor_view& runner,
                                     const matrix_view& points, std::span<const Index> rows,
                                     term_values& out, Index slices_each = 4) {
    for (any_density& copy : copies) {
        worker_of(copy).prepare(points);
    }
    const Index count = std::ssize(rows);
    const Index slices =
        std::min(count, runner.workers() == 1 ? 1 : slices_each * runner.workers());
    runner.run(slices, [&](Index slice, Index worker) {
        const Index first = count * slice / slices;
        const Index last = count * (slice + 1) / slices;
        worker_of(copies[worker]).evaluate(points, rows.subspan(first, last - first), out);
    });
    first_exception failure;
    for (any_density& copy : copies) {
        failure.keep_earlier(worker_of(copy).failure);
    }
    return failure;
}

inline first_exception evaluate_remotely(const remote_rows& remote, const matrix& points,
                                         std::span<const Index> rows, term_values& out) {
    const Index count = std::ssize(rows);
    const Index gradient_size = out.gradients.cols();
    matrix inputs(count, points.cols());
    for (Index i = 0; i < count; ++i) {
        inputs.row(i) = points.row(rows[i]);
    }
    matrix results(count, 1 + gradient_size + out.blobs.cols());
    const auto failure = remote(inputs, results);
    for (Index i = 0; i < count; ++i) {
        const double* const result = &results(i, 0);
        out.values[rows[i]] = result[0];
        std::copy_n(result + 1, gradient_size, out.gradients.row(rows[i]).data());
        std::copy_n(result + 1 + gradient_size, out.blobs.cols(), out.blobs.row(rows[i]).data());
    }
    if (failure) {
        return {&rows[failure->row], std::make_exception_ptr(error(failure->message)),
                failure->machine_fault};
    }
    return {};
}

/// Whether `work` overflows, or underflows and meets a pole. The caller's flags are kept.
inline bool leaves_range(const std::function<void()>& work) {
    struct held_flags {
        held_flags() { std::feholdexcept(&before); }
        held_flags(const held_flags&) = delete;
        held_flags& operator=(const held_flags&) = delete;
        ~held_flags() { std::fesetenv(&before); }
        std::fenv_t before{};
    } const held;
    work();
    constexpr int pole = FE_UNDERFLOW | FE_DIVBYZERO;
    return std::fetestexcept(FE_OVERFLOW) != 0 || std::fetestexcept(pole) == pole;
}

JEFFREYS_INLINE target_evaluator::target_evaluator(const any_density& reference,
                                                   reference_cost cost, const any_density& tempered,
                                                   Index workers, on_failure policy)
    : cost_(cost), policy_(policy),
      reference_(cost == reference_cost::costly ? workers : 1, reference),
      tempered_(workers, tempered) {
    require(reference.blob_size() == 0, "only the likelihood may return a blob");
}

JEFFREYS_INLINE void target_evaluator::evaluate(walker_set& set, std::span<const Index> rows,
                                                const executor_view& runner,
                                                const remote_rows& remote) {
    const constraints& rules = state_->constraints;
    if (rules.empty()) {
        return evaluate_terms(set, rows, runner, remote);
    }
    evaluate_terms(constrained_.set, constrained_.enter(rules, set, rows), runner, remote);
    constrained_.leave(rules, set);
}

JEFFREYS_INLINE void target_evaluator::evaluate_guide(walker_set& set, std::span<const Index> rows,
                                                      const executor_view& runner,
                                                      std::vector<any_density>& guides) {
    const constraints& rules = state_->constraints;
    rows = rules.empty() ? rows : guided_.enter(rules, set, rows);
    walker_set& own = rules.empty() ? set : guided_.set;
    rows = evaluate_reference(own, rows, runner);
    if (!reference_[0].differentiable()) {
        own.reference.gradients.setZero();
    }
    // A guide's points cost alike, and share their trips through its weights.
    const auto failure = evaluate_term(guides, runner, own.points, rows, own.tempered, 1);
    if (failure.machine_fault || (failure.thrown && policy_ == on_failure::stop)) {
        stop("guide", own.points, own.tempered, *failure.row, failure);
    }
    for (const Index row : rows) {
        if (!std::isfinite(own.tempered.values[row] + own.tempered.gradients.row(row).sum())) {
            own.tempered.values[row] = -infinity;
            own.tempered.gradients.row(row).setZero();
        }
    }
    if (!rules.empty()) {
        guided_.leave(rules, set);
    }
}

/// Returns the rows that it allows.
JEFFREYS_INLINE std::span<const Index>
target_evaluator::evaluate_reference(walker_set& set, std::span<const Index> rows,
                                     const executor_view& runner) {
    if (cost_ == reference_cost::flat) {
        for (const Index row : rows) {
            set.reference.values[row] = 0;
        }
        set.reference.gradients.setZero();
        return rows;
    }
    const serial_executor alone;
    const auto failure = evaluate_term(reference_, cost_ == reference_cost::cheap ? alone : runner,
                                       set.points, rows, set.reference);
    settle_failures("prior", reference_, set.points, rows, set.reference, failure);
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

JEFFREYS_INLINE void target_evaluator::evaluate_terms(walker_set& set, std::span<const Index> rows,
                                                      const executor_view& runner,
                                                      const remote_rows& remote) {
    const bool flat = cost_ == reference_cost::flat;
    rows = evaluate_reference(set, rows, runner);
    const auto failure = remote ? evaluate_remotely(remote, set.points, rows, set.tempered)
                                : evaluate_term(tempered_, runner, set.points, rows, set.tempered);
    state_->evaluations += std::ssize(rows);
    settle_failures(flat ? "density" : "likelihood", tempered_, set.points, rows, set.tempered,
                    failure);
}

JEFFREYS_INLINE void target_evaluator::on_trial(const std::function<void()>& work) {
    on_trial_ = true;
    try {
        work();
    } catch (...) {
        on_trial_ = false;
        throw;
    }
    on_trial_ = false;
}

JEFFREYS_INLINE bool target_evaluator::overflows_at(walker_set set, Index row) {
    return leaves_range([&] { on_trial([&] { evaluate(set, {&row, 1}, serial_executor{}); }); });
}

/// Warm-up goes far afield and keeps nothing, so an overflow there cuts no hole in the density.
/// That ends if the walkers themselves have run off.
JEFFREYS_INLINE bool target_evaluator::is_excused(const matrix& points, Index row,
                                                  const term_values& term,
                                                  std::vector<any_density>& copies) {
    if (state_->step >= state_->plan.warmup ||
        state_->walkers.points.cwiseAbs().maxCoeff() > 1e100) {
        return false;
    }
    term_values again = term;
    return leaves_range(
        [&] { evaluate_term(copies, serial_executor{}, points, {&row, 1}, again); });
}

JEFFREYS_INLINE std::optional<row_failure>
target_evaluator::evaluate_share(const matrix& points, matrix& results,
                                 const executor_view& runner) {
    const Index gradient_size = results.cols() - 1 - blob_size();
    term_values out{vector(points.rows()), matrix::Zero(points.rows(), gradient_size),
                    matrix::Zero(points.rows(), blob_size())};
    std::vector<Index> rows(points.rows());
    std::iota(rows.begin(), rows.end(), 0);
    const first_exception failure = evaluate_term(tempered_, runner, points, rows, out);
    for (const Index i : rows) {
        results(i, 0) = out.values[i];
        double* const blob =
            std::copy_n(out.gradients.row(i).data(), gradient_size, &results(i, 0) + 1);
        std::copy_n(out.blobs.row(i).data(), blob_size(), blob);
    }
    if (failure.thrown) {
        return row_failure{*failure.row, message_of(failure.thrown), failure.machine_fault};
    }
    return std::nullopt;
}

JEFFREYS_INLINE void
target_evaluator::settle_failures(const char* name, std::vector<any_density>& copies,
                                  const matrix& points, std::span<const Index> rows,
                                  term_values& term, const first_exception& failure) {
    if (failure.machine_fault) { // to reject the point would cut a hole in the density
        if (policy_ == on_failure::reject) {
            std::rethrow_exception(failure.thrown);
        }
        stop(name, points, term, *failure.row, failure);
    }
    const bool strict = !on_trial_ && policy_ == on_failure::stop;
    for (const Index row : rows) {
        if (term.values[row] < infinity) [[likely]] {
            continue;
        }
        const bool threw = failure.thrown && *failure.row == row;
        if (strict && (threw || !is_excused(points, row, term, copies))) {
            stop(name, points, term, row, failure);
        }
        term.values[row] = -infinity;
        std::fill_n(term.blobs.row(row).data(), term.blobs.cols(), not_a_number);
        state_->failures += !on_trial_ && policy_ == on_failure::reject ? 1 : 0;
    }
}

JEFFREYS_INLINE void target_evaluator::stop(const char* name, const matrix& points,
                                            const term_values& term, Index row,
                                            const first_exception& failure) const {
    const bool threw = failure.thrown && *failure.row == row;
    const std::string what = threw ? "threw \"" + message_of(failure.thrown) + "\""
                             : std::isnan(term.values[row]) ? "returned NaN"
                                                            : "returned +inf";
    density_error report(
        text("the ", name, " ", what, " at step ", state_->step, ", for ",
             walker_text(row, state_->walkers_per_rung()), " at ", point_text(points.row(row)),
             failure.machine_fault ? ""
             : points.row(row).cwiseAbs().maxCoeff() > 1e100
                 ? "; the walkers have run off toward infinity, so the density's integral, or the "
                   "manifold's volume, is infinite; give a bounded region"
                 : "; return -inf to reject a point, or ask for failures to be rejected and "
                   "counted"));
    report.position = points.row(row);
    report.cause = threw ? failure.thrown : nullptr;
    throw density_error(std::move(report));
}

} // namespace jeffreys::detail
