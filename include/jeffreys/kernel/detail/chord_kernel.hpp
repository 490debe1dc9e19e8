#pragma once

#include <jeffreys/core/types.hpp>

#include <functional>

namespace jeffreys::detail {

/// Of the chords y[i + 1] - y[i] between the outputs at consecutive knots.
struct chord_terms {
    vector squares;
    matrix gradient;  ///< Of the weighted sum of the squares, a row for each knot.
    matrix metrics;   ///< J[i]' J[i], one below the other.
    matrix couplings; ///< J[i]' J[i + 1].
};

/// Fills in those terms that are not empty. It reads the weights only for the gradient.
using chord_kernel =
    std::function<void(const matrix& knots, const vector& weights, chord_terms& terms)>;

} // namespace jeffreys::detail
