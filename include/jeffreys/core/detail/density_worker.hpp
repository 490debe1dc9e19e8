#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/term_values.hpp>

#include <exception>
#include <memory>
#include <span>

namespace jeffreys {

class any_density;

namespace detail {

/// The exception that came first in the order of a batch, and its row. A fault of the machine comes
/// before all others.
struct first_exception {
    const Index* row = nullptr; // points into the batch's list of rows
    std::exception_ptr thrown;
    bool machine_fault = false;

    void keep_earlier(const first_exception& other) {
        if (other.thrown &&
            (!thrown ||
             (other.machine_fault == machine_fault ? other.row < row : other.machine_fault))) {
            *this = other;
        }
    }
};

/// One worker's copy of a density, with its scratch space. Aligned so that no two share a cache
/// line.
class alignas(64) density_worker {
public:
    density_worker(bool has_gradient, Index blob_numbers, bool takes_batches)
        : differentiable(has_gradient), blob_size(blob_numbers), batches_(takes_batches) {}
    virtual ~density_worker() = default;
    virtual std::unique_ptr<density_worker> clone() const = 0;

    /// Makes room for a batch as large as `points`, and forgets the last failure.
    void prepare(const matrix_view& points);

    /// Fills in `out` at these rows, with gradients if it has columns for them. A row that throws
    /// gets the value NaN.
    void evaluate(const matrix_view& points, std::span<const Index> rows, term_values& out);

    /// Evaluates every point, and lets an exception pass.
    void fill(const matrix_view& points, vector_ref values, matrix_ref* gradients);

    const bool differentiable;
    const Index blob_size;
    first_exception failure;

protected:
    /// Works through `rows_`, leaving there those that are not done when it throws.
    virtual void work(const matrix_view& points, term_values& out) = 0;

    struct gathered_rows {
        matrix_view points;
        vector_ref values;
        matrix_ref gradients;
    };
    gathered_rows gather(const matrix_view& points);
    void scatter(term_values& out);

    std::span<const Index> rows_;
    vector point_; // a copy, whose alignment cannot depend on the row
    vector gradient_;

private:
    bool batches_;
    bool gathered_ = false; // so an exception may be any row's
    matrix points_;
    term_values results_;
};

density_worker& worker_of(any_density& density);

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

template <log_density Density>
class worker_for final : public density_worker {
    static constexpr bool has_blobs =
        blob_size_of<Density>() > 0; // which only a point's call gives

public:
    explicit worker_for(Density density)
        : density_worker(differentiable_density<Density>, blob_numbers(density),
                         batch_density<Density> || batch_gradient<Density>),
          density_(std::move(density)) {}

    std::unique_ptr<density_worker> clone() const override {
        return std::make_unique<worker_for>(density_);
    }

private:
    static_assert(!batch_blob_density<Density> || !differentiable_density<Density>,
                  "a density with values_and_blobs cannot have a gradient");

    static Index blob_numbers([[maybe_unused]] const Density& density) {
        if constexpr (batch_blob_density<Density>) {
            return density.blob_size();
        }
        return blob_size_of<Density>();
    }

    void work(const matrix_view& points, term_values& out) override {
        if constexpr (pointwise_gradient<Density> && (has_blobs || !batch_gradient<Density>)) {
            if (out.gradients.cols() > 0) {
                return one_by_one<true>(points, out);
            }
        } else if constexpr (batch_gradient<Density>) {
            if (out.gradients.cols() > 0) {
                gathered_rows batch = gather(points);
                density_.values_and_gradients(batch.points, batch.values, batch.gradients);
                scatter(out);
                if (!has_blobs) {
                    return;
                }
            }
        }
        if constexpr (batch_blob_density<Density>) {
            gathered_rows batch = gather(points);
            matrix blobs(batch.points.rows(), blob_size);
            density_.values_and_blobs(batch.points, batch.values, blobs);
            scatter(out);
            for (Index i = 0; const Index row : rows_) {
                out.blobs.row(row) = blobs.row(i++);
            }
        } else if constexpr (batch_density<Density> && !has_blobs) {
            gathered_rows batch = gather(points);
            density_.values(batch.points, batch.values);
            scatter(out);
        } else {
            one_by_one<false>(points, out);
        }
    }

    template <bool WithGradient>
    void one_by_one(const matrix_view& points, term_values& out) {
        for (; !rows_.empty(); rows_ = rows_.subspan(1)) {
            interruption_point();
            const Index row = rows_[0];
            std::copy_n(points.data() + row * points.outerStride(), point_.size(), point_.data());
            if constexpr (WithGradient) {
                gradient_.setZero(point_.size());
                store(density_.value_and_gradient(std::as_const(point_), gradient_), row, out);
                out.gradients.row(row) = gradient_;
            } else {
                store(density_(std::as_const(point_)), row, out);
            }
        }
    }

    template <density_result Result>
    static void store(const Result& result, Index row, term_values& out) {
        static_assert(blob_result<Result> == has_blobs,
                      "a density and its value_and_gradient must return the same type");
        if constexpr (has_blobs) {
            out.values[row] = result.log_density;
            std::copy(result.blob.begin(), result.blob.end(), &out.blobs(row, 0));
        } else {
            out.values[row] = static_cast<double>(result);
        }
    }

    Density density_;
};

} // namespace detail
} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/core/detail/density_worker.ipp>
#endif
