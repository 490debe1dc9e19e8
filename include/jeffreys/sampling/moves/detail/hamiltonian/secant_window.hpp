#pragma once

#include <jeffreys/sampling/moves/detail/hamiltonian/fisher_fit.hpp>

namespace jeffreys::detail {

/// A view of the latest secants since the metric last changed: rows [s, y], whitened.
class secant_window {
public:
    secant_window(matrix& rows, double& count, Index dimension, bool dense)
        : rows_(&rows), count_(&count), dimension_(dimension),
          capacity_(dense ? std::max<Index>(1024, 4 * dimension)
                          : std::clamp<Index>((Index{1} << 20) / dimension, 128, 512)),
          needed_(dense ? 2 * dimension : 128) {
        if (rows.cols() != 2 * dimension) {
            clear();
        }
    }

    Index size() const { return std::min(static_cast<Index>(*count_), rows_->rows()); }

    /// Whether there are enough for a fit: for a dense one, to span the space twice.
    bool spans() const { return size() >= needed_; }

    void add(const vector& move, const vector& change) {
        if (!std::isfinite(move.squaredNorm() + change.squaredNorm())) {
            return;
        }
        const Index place = static_cast<Index>((*count_)++) % capacity_;
        if (place >= rows_->rows()) {
            rows_->conservativeResizeLike(
                matrix::Zero(std::min(2 * place + 64, capacity_), 2 * dimension_));
        }
        rows_->row(place) << move.transpose(), change.transpose();
    }

    /// Fits the metric, and starts anew.
    void improve(euclidean_metric& metric, fit_limits limits) {
        if (size() > 0) {
            fisher_fit(rows_->topLeftCorner(size(), dimension_),
                       rows_->topRightCorner(size(), dimension_), limits)
                .improve(metric);
        }
        clear();
    }

    void clear() {
        *count_ = 0;
        rows_->resize(0, 2 * dimension_);
    }

private:
    matrix* rows_;
    double* count_; // of all that were added
    Index dimension_;
    Index capacity_;
    Index needed_;
};

} // namespace jeffreys::detail
