#pragma once

// Each constraint's map from free coordinates y to parameters x, its inverse and its derivative.
//
//   one bound    x = lower + exp(y), or upper - exp(y)
//   two bounds   x = lower + (upper - lower) logistic(y)
//   ordered      each entry is the lower bound of the next
//   simplex      x[k] takes the share logistic(y[k] - log(size - 1 - k)) of what is left, so that
//                y = 0 is the centre. The Jacobian determinant is the product of all x[k].

#include <jeffreys/core/types.hpp>

#include <cmath>
#include <string>

namespace jeffreys::detail {

/// Neighbouring parameters under one constraint.
struct constraint_block {
    enum class rule { bounds, ordered, simplex }; // checkpoints hold these numbers

    std::string name;
    rule kind = rule::bounds;
    Index size = 1;
    double lower = -infinity; // of an ordered vector, for its first entry
    double upper = infinity;

    Index free_size() const { return kind == rule::simplex ? size - 1 : size; }
};

struct interval {
    double lower;
    double upper;

    bool contains(double x) const { return lower < x && x < upper; }
    bool two_sided() const { return lower > -infinity && upper < infinity; }
    bool open() const { return lower == -infinity && upper == infinity; }

    /// Adds the log of |dx/dy| to `log_jacobian`.
    double point_at(double y, double& log_jacobian) const {
        if (open()) {
            return y;
        }
        if (!two_sided()) {
            log_jacobian += y;
            return upper == infinity ? lower + std::exp(y) : upper - std::exp(y);
        }
        const double odds = std::exp(-std::abs(y));
        const double gap = (upper - lower) * odds / (1 + odds); // to the nearer bound
        log_jacobian += std::log((upper - lower) / (1 + odds) / (1 + odds)) - std::abs(y);
        return y < 0 ? lower + gap : upper - gap;
    }

    double free_at(double x) const {
        return open()        ? x
               : two_sided() ? std::log(x - lower) - std::log(upper - x)
                             : std::log(upper == infinity ? x - lower : upper - x);
    }

    /// by_x dx/dy + weight d(log Jacobian)/dy.
    double pull_back(double y, double by_x, double weight) const {
        if (open()) {
            return by_x;
        }
        if (!two_sided()) {
            return (upper == infinity ? by_x : -by_x) * std::exp(y) + weight;
        }
        const double odds = std::exp(-std::abs(y));
        return (by_x * (upper - lower) * odds / (1 + odds) - weight * std::copysign(1 - odds, y)) /
               (1 + odds);
    }
};

/// Where entry k may lie, given the entries before it. The sum of a simplex is not considered.
inline interval interval_of(const constraint_block& block, const double* x, Index k) {
    const bool follows = block.kind == constraint_block::rule::ordered && k > 0;
    return {follows ? x[k - 1] : block.lower, block.upper};
}

/// Returns the log Jacobian.
inline double constrain_block(const constraint_block& block, const double* y, double* x) {
    double log_jacobian = 0;
    if (block.kind == constraint_block::rule::simplex) {
        double left = 1;
        for (Index k = 0; k + 1 < block.size; ++k) {
            const double odds = std::exp(y[k]) / static_cast<double>(block.size - 1 - k);
            x[k] = left * odds / (1 + odds);
            left /= 1 + odds;
            log_jacobian += std::log(x[k]);
        }
        x[block.size - 1] = left;
        log_jacobian += std::log(left);
        return std::isfinite(log_jacobian) ? log_jacobian : -infinity;
    }
    for (Index k = 0; k < block.size; ++k) {
        const interval range = interval_of(block, x, k);
        x[k] = range.point_at(y[k], log_jacobian);
        log_jacobian = range.contains(x[k]) ? log_jacobian : -infinity;
    }
    return std::isfinite(log_jacobian) ? log_jacobian : -infinity;
}

inline void unconstrain_block(const constraint_block& block, const double* x, double* y) {
    double later = 0;
    for (Index k = block.free_size() - 1; k >= 0; --k) {
        if (block.kind == constraint_block::rule::simplex) {
            later += x[k + 1];
            y[k] = std::log(x[k] * static_cast<double>(block.size - 1 - k)) - std::log(later);
        } else {
            y[k] = interval_of(block, x, k).free_at(x[k]);
        }
    }
}

inline void pull_back_block(const constraint_block& block, const double* y, const double* x,
                            const double* by_x, double weight, double* by_y) {
    double later = 0;   // the sum of the later entries
    double carried = 0; // what they add to the derivative
    for (Index k = block.free_size() - 1; k >= 0; --k) {
        if (block.kind == constraint_block::rule::simplex) {
            later += x[k + 1];
            carried += by_x[k + 1] * x[k + 1] + weight;
            by_y[k] = ((by_x[k] * x[k] + weight) * later - carried * x[k]) / (x[k] + later);
        } else {
            carried = by_x[k] + (block.kind == constraint_block::rule::ordered ? carried : 0);
            by_y[k] = interval_of(block, x, k).pull_back(y[k], carried, weight);
        }
    }
}

} // namespace jeffreys::detail
