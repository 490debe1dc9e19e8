#pragma once

// Carries a term's evaluation to other processes. A row of results is [value, gradient, blob].

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/sampling/failures.hpp>
#include <jeffreys/sampling/term_evaluator.hpp>

#include <numeric>
#include <optional>
#include <span>
#include <vector>

namespace jeffreys::detail {

/// What each process does with its share of the points.
template <log_density Density, executor Executor>
std::optional<row_failure> evaluate_share(term_evaluator<Density>& term, const Executor& runner,
                                          const matrix& points, matrix& results) {
    const Index blob_size = blob_size_of<Density>();
    const Index gradient_size = results.cols() - 1 - blob_size;
    term_values out{vector(points.rows()), matrix::Zero(points.rows(), gradient_size),
                    matrix::Zero(points.rows(), blob_size)};
    std::vector<Index> rows(points.rows());
    std::iota(rows.begin(), rows.end(), 0);
    const first_exception failure = term.evaluate(runner, points, rows, out);
    results.col(0) = out.values;
    results.middleCols(1, gradient_size) = out.gradients;
    results.rightCols(blob_size) = out.blobs;
    if (failure.thrown) {
        return row_failure{*failure.row, message_of(failure.thrown)};
    }
    return std::nullopt;
}

template <log_density Density, distributed_executor Executor>
first_exception evaluate_remotely(term_evaluator<Density>& term, const Executor& runner,
                                  const matrix& points, std::span<const Index> rows,
                                  term_values& out) {
    const Index count = std::ssize(rows);
    matrix inputs(count, points.cols());
    for (Index i = 0; i < count; ++i) {
        inputs.row(i) = points.row(rows[i]);
    }
    matrix results(count, 1 + out.gradients.cols() + out.blobs.cols());
    const auto failure = runner.map_rows(inputs, results, [&](const matrix& in, matrix& share) {
        return evaluate_share(term, runner, in, share);
    });
    for (Index i = 0; i < count; ++i) {
        out.values[rows[i]] = results(i, 0);
        out.gradients.row(rows[i]) = results.row(i).segment(1, out.gradients.cols());
        out.blobs.row(rows[i]) = results.row(i).tail(out.blobs.cols());
    }
    if (failure) {
        return {&rows[failure->row], std::make_exception_ptr(error(failure->message))};
    }
    return {};
}

} // namespace jeffreys::detail
