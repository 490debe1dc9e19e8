#pragma once

#include <jeffreys/core/detail/density_worker.hpp>
#include <jeffreys/core/error.hpp>

#include <numeric>
#include <vector>

namespace jeffreys::detail {

JEFFREYS_INLINE void density_worker::prepare(const matrix_view& points) {
    failure = {};
    point_.resize(points.cols());
    gradient_.resize(points.cols());
    if (batches_) {
        points_.resize(points.rows(), points.cols());
        results_.gradients.resize(points.rows(), points.cols());
        results_.values.resize(points.rows());
    }
}

JEFFREYS_INLINE void density_worker::evaluate(const matrix_view& points,
                                              std::span<const Index> rows, term_values& out) {
    while (!rows.empty()) {
        first_exception caught;
        rows_ = rows;
        gathered_ = false;
        try {
            return work(points, out);
        } catch (const interrupted&) {
            throw;
        } catch (const std::exception& thrown) {
            caught = {rows_.data(), std::current_exception(), is_machine_fault(thrown)};
        } catch (...) {
            caught = {rows_.data(), std::current_exception()};
        }
        if (gathered_ && rows.size() > 1) { // find the rows at fault
            for (const Index& row : rows) {
                evaluate(points, {&row, 1}, out);
            }
            return;
        }
        out.values[rows_[0]] = not_a_number;
        failure.keep_earlier(caught);
        rows = rows_.subspan(1);
    }
}

JEFFREYS_INLINE void density_worker::fill(const matrix_view& points, vector_ref values,
                                          matrix_ref* gradients) {
    const Index count = points.rows();
    const Index columns = gradients != nullptr ? points.cols() : 0;
    require(columns == 0 || differentiable, "a gradient was asked for, and the density has none");
    require(values.size() == count &&
                (columns == 0 || (gradients->rows() == count && gradients->cols() == columns)),
            "the values and gradients do not fit the ", count,
            " points; give one of each per point");
    std::vector<Index> rows(count);
    std::iota(rows.begin(), rows.end(), 0);
    term_values out{vector(count), matrix(count, columns), matrix(count, blob_size)};
    prepare(points);
    rows_ = rows;
    work(points, out);
    std::copy_n(out.values.data(), count, values.data());
    for (Index row = 0; columns > 0 && row < count; ++row) {
        std::copy_n(&out.gradients(row, 0), columns, &(*gradients)(row, 0));
    }
}

JEFFREYS_INLINE density_worker::gathered_rows density_worker::gather(const matrix_view& points) {
    const Index count = std::ssize(rows_);
    for (Index i = 0; i < count; ++i) {
        std::copy_n(points.row(rows_[i]).data(), points.cols(), points_.row(i).data());
        results_.values[i] = not_a_number;
    }
    gathered_ = true;
    return {points_.topRows(count), results_.values.head(count), results_.gradients.topRows(count)};
}

JEFFREYS_INLINE void density_worker::scatter(term_values& out) {
    for (Index i = 0; i < std::ssize(rows_); ++i) {
        out.values[rows_[i]] = results_.values[i];
        std::copy_n(results_.gradients.row(i).data(), out.gradients.cols(),
                    out.gradients.row(rows_[i]).data());
    }
    gathered_ = false;
}

} // namespace jeffreys::detail
