#pragma once

#include <jeffreys/core/term_values.hpp>
#include <jeffreys/core/types.hpp>

namespace jeffreys {

/// Points, one a row, with everything that has been computed at them.
struct walker_set {
    matrix points;
    term_values reference;
    term_values tempered;

    Index size() const { return points.rows(); }

    /// reference + beta * tempered. At beta 0 the tempered term does not count, even if -inf.
    double log_density(Index row, double beta) const {
        return reference.values[row] + (beta == 0 ? 0 : beta * tempered.values[row]);
    }

    /// Gives this set `rows` rows, as wide as those of `other`. The contents are unspecified.
    void resize_like(const walker_set& other, Index rows);

    void copy_row(Index row, const walker_set& from, Index from_row);

    void swap_rows(Index a, Index b);

private:
    bool has_extras() const { return tempered.gradients.cols() + tempered.blobs.cols() > 0; }
};

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/sampling/detail/walker_set.ipp>
#endif
