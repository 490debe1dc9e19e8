#pragma once

// From an estimate and its error to a finding.

#include <jeffreys/core/types.hpp>

#include <cmath>
#include <string>

namespace paper {

/// In rising order, so that the finding of two claims together is the lesser.
enum class finding { no, unclear, in_kind, yes };

inline std::string to_string(finding found) {
    return found == finding::yes       ? "yes"
           : found == finding::in_kind ? "in kind"
           : found == finding::no      ? "**no**"
                                       : "unclear";
}

/// Whether an estimate is above a mark, or below it, by three standard errors.
inline finding above(const jeffreys::estimate& found, double mark) {
    const double gap = found.value - mark;
    return !(std::abs(gap) > 3 * found.error) ? finding::unclear
           : gap > 0                          ? finding::yes
                                              : finding::no;
}

inline finding below(const jeffreys::estimate& found, double mark) {
    return above({-found.value, found.error}, -mark);
}

/// Whether it is a published figure, given that figure's rounding.
inline bool agrees(const jeffreys::estimate& found, double published, double rounding) {
    return std::abs(found.value - published) <= rounding + 3 * found.error;
}

/// Whether a ratio is the published one, which is under 1; "in kind" if it is only under 1.
inline finding as_far_under_one(const jeffreys::estimate& ratio, double published,
                                double rounding) {
    const finding under = below(ratio, 1);
    if (agrees(ratio, published, rounding)) {
        return under;
    }
    return under == finding::yes ? finding::in_kind : finding::no;
}

} // namespace paper
