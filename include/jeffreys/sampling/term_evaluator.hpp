#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/sampling/walker_set.hpp>

#include <algorithm>
#include <cstddef>
#include <exception>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace jeffreys::detail {

template <log_density Density>
constexpr Index blob_size_of() {
    if constexpr (pointwise_density<Density>) {
        using result = std::invoke_result_t<Density&, const vector&>;
        if constexpr (blob_result<result>) {
            return result::blob_size;
        }
    }
    return 0;
}

/// The exception that came first in the order of a batch, and its row.
struct first_exception {
    const Index* row = nullptr; // points into the batch's list of rows
    std::exception_ptr thrown;

    void keep_earlier(const first_exception& other) {
        if (other.thrown && (!thrown || other.row < row)) {
            *this = other;
        }
    }
};

/// One worker's copy of a density. A row that throws gets the value NaN.
/// Aligned so that workers share no cache line.
template <log_density Density>
class alignas(64) term_worker {
public:
    static constexpr bool has_blobs = blob_size_of<Density>() > 0;

    explicit term_worker(const Density& density) : density_(density) {}

    /// Makes room for a batch as large as `points`.
    void reserve(const matrix& points) {
        point_.resize(points.cols());
        gradient_.resize(points.cols());
        if constexpr (batch_density<Density> || batch_gradient<Density>) {
            points_.resize(points.rows(), points.cols());
            gradients_.resize(points.rows(), points.cols());
            values_.resize(points.rows());
        }
    }

    void evaluate(const matrix& points, std::span<const Index> rows, term_values& out) {
        if constexpr (batch_gradient<Density> && !has_blobs) {
            if (out.gradients.cols() > 0) {
                return in_one_batch<true>(points, rows, out);
            }
        } else if constexpr (pointwise_gradient<Density>) {
            if (out.gradients.cols() > 0) {
                return one_by_one<true>(points, rows, out);
            }
        }
        if constexpr (batch_density<Density> && !has_blobs) {
            in_one_batch<false>(points, rows, out);
        } else {
            one_by_one<false>(points, rows, out);
        }
    }

    first_exception failure;

private:
    // The density sees a copy of the point, whose alignment cannot depend on the row.
    template <bool WithGradient>
    void one_by_one(const matrix& points, std::span<const Index> rows, term_values& out) {
        for (const Index& row : rows) {
            point_ = points.row(row);
            try {
                if constexpr (WithGradient) {
                    gradient_.setZero(point_.size());
                    store(density_.value_and_gradient(std::as_const(point_), gradient_), row, out);
                    out.gradients.row(row) = gradient_;
                } else {
                    store(density_(std::as_const(point_)), row, out);
                }
            } catch (...) {
                fail(row, out);
            }
        }
    }

    template <bool WithGradient>
    void in_one_batch(const matrix& points, std::span<const Index> rows, term_values& out) {
        const Index count = std::ssize(rows);
        for (Index i = 0; i < count; ++i) {
            points_.row(i) = points.row(rows[i]);
        }
        values_.head(count).setConstant(not_a_number);
        try {
            if constexpr (WithGradient) {
                density_.values_and_gradients(points_.topRows(count), values_.head(count),
                                              gradients_.topRows(count));
            } else {
                density_.values(points_.topRows(count), values_.head(count));
            }
        } catch (...) {
            if (count == 1) {
                return fail(rows[0], out);
            }
            for (Index i = 0; i < count; ++i) { // find the rows at fault
                in_one_batch<WithGradient>(points, rows.subspan(i, 1), out);
            }
            return;
        }
        for (Index i = 0; i < count; ++i) {
            out.values[rows[i]] = values_[i];
            if constexpr (WithGradient) {
                out.gradients.row(rows[i]) = gradients_.row(i);
            }
        }
    }

    template <density_result Result>
    static void store(const Result& result, Index row, term_values& out) {
        static_assert(blob_result<Result> == has_blobs,
                      "a density and its value_and_gradient must return the same type");
        if constexpr (has_blobs) {
            out.values[row] = result.log_density;
            std::ranges::copy(result.blob, out.blobs.row(row).data());
        } else {
            out.values[row] = static_cast<double>(result);
        }
    }

    void fail(const Index& row, term_values& out) {
        out.values[row] = not_a_number;
        failure.keep_earlier({&row, std::current_exception()});
    }

    Density density_;
    vector point_;
    vector gradient_;
    matrix points_;
    vector values_;
    matrix gradients_;
};

/// Shares out the rows of a batch among the workers' copies of a density.
template <log_density Density>
class term_evaluator {
public:
    term_evaluator(const Density& density, Index workers)
        : workers_(static_cast<std::size_t>(workers), term_worker<Density>(density)) {}

    template <executor Executor>
    first_exception evaluate(const Executor& runner, const matrix& points,
                             std::span<const Index> rows, term_values& out) {
        for (auto& worker : workers_) {
            worker.reserve(points);
            worker.failure = {};
        }
        // Points differ in cost and cores in speed, so each worker takes several slices.
        const Index shares = runner.workers() == 1 ? 1 : 4;
        const Index count = std::ssize(rows);
        const Index slices = std::min(count, shares * runner.workers());
        runner.run(slices, [&](Index slice, Index worker) {
            const Index first = count * slice / slices;
            const Index last = count * (slice + 1) / slices;
            workers_[worker].evaluate(points, rows.subspan(first, last - first), out);
        });
        first_exception failure;
        for (const auto& worker : workers_) {
            failure.keep_earlier(worker.failure);
        }
        return failure;
    }

private:
    std::vector<term_worker<Density>> workers_;
};

} // namespace jeffreys::detail
