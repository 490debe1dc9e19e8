#pragma once

#include <jeffreys/core/types.hpp>

namespace jeffreys {

/// One term of a density at many points. `gradients` and `blobs` have no columns when unused.
struct term_values {
    vector values;
    matrix gradients;
    matrix blobs;
};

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
    void resize_like(const walker_set& other, Index rows) {
        points.resize(rows, other.points.cols());
        reference.values.resize(rows);
        reference.gradients.resize(rows, other.reference.gradients.cols());
        reference.blobs.resize(rows, 0);
        tempered.values.resize(rows);
        tempered.gradients.resize(rows, other.tempered.gradients.cols());
        tempered.blobs.resize(rows, other.tempered.blobs.cols());
    }

    void copy_row(Index row, const walker_set& from, Index from_row) {
        points.row(row) = from.points.row(from_row);
        reference.values[row] = from.reference.values[from_row];
        tempered.values[row] = from.tempered.values[from_row];
        if (has_extras()) {
            reference.gradients.row(row) = from.reference.gradients.row(from_row);
            tempered.gradients.row(row) = from.tempered.gradients.row(from_row);
            tempered.blobs.row(row) = from.tempered.blobs.row(from_row);
        }
    }

    void swap_rows(Index a, Index b) {
        points.row(a).swap(points.row(b));
        reference.values.row(a).swap(reference.values.row(b));
        tempered.values.row(a).swap(tempered.values.row(b));
        if (has_extras()) {
            reference.gradients.row(a).swap(reference.gradients.row(b));
            tempered.gradients.row(a).swap(tempered.gradients.row(b));
            tempered.blobs.row(a).swap(tempered.blobs.row(b));
        }
    }

private:
    bool has_extras() const { return tempered.gradients.cols() + tempered.blobs.cols() > 0; }
};

} // namespace jeffreys
