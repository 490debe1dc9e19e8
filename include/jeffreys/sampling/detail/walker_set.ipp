#pragma once

#include <jeffreys/sampling/walker_set.hpp>

namespace jeffreys {

JEFFREYS_INLINE void walker_set::resize_like(const walker_set& other, Index rows) {
    points.resize(rows, other.points.cols());
    reference.values.resize(rows);
    reference.gradients.resize(rows, other.reference.gradients.cols());
    reference.blobs.resize(rows, 0);
    tempered.values.resize(rows);
    tempered.gradients.resize(rows, other.tempered.gradients.cols());
    tempered.blobs.resize(rows, other.tempered.blobs.cols());
}

JEFFREYS_INLINE void walker_set::copy_row(Index row, const walker_set& from, Index from_row) {
    points.row(row) = from.points.row(from_row);
    reference.values[row] = from.reference.values[from_row];
    tempered.values[row] = from.tempered.values[from_row];
    if (has_extras()) {
        reference.gradients.row(row) = from.reference.gradients.row(from_row);
        tempered.gradients.row(row) = from.tempered.gradients.row(from_row);
        tempered.blobs.row(row) = from.tempered.blobs.row(from_row);
    }
}

JEFFREYS_INLINE void walker_set::swap_rows(Index a, Index b) {
    points.row(a).swap(points.row(b));
    reference.values.row(a).swap(reference.values.row(b));
    tempered.values.row(a).swap(tempered.values.row(b));
    if (has_extras()) {
        reference.gradients.row(a).swap(reference.gradients.row(b));
        tempered.gradients.row(a).swap(tempered.gradients.row(b));
        tempered.blobs.row(a).swap(tempered.blobs.row(b));
    }
}

} // namespace jeffreys
