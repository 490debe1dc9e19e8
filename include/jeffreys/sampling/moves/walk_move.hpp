#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/sampling/concepts.hpp>

#include <algorithm>
#include <cmath>
#include <string>

namespace jeffreys {

/// The walk move (Goodman and Weare 2010): a Gaussian step with the covariance of s partners,
/// y = x + scale * sum_j xi_j (c_j - mean c) / sqrt(s - 1).
struct walk_move {
    Index subset = 0; ///< s; 0 means every partner.
    double scale = 1; ///< About 2.38 / sqrt(d) suits many dimensions.

    double propose(const vector_view& point, partners& others, random_stream& random,
                   vector_ref proposal) const {
        const Index count = subset > 0 ? subset : others.size();
        others.choose(count, random);
        // sum_j xi_j (c_j - mean c) = sum_j (xi_j - mean xi) (c_j - c_0). The xi_j - mean xi are
        // drawn in turn, each given the sum of those still to come.
        vector& offset = others.scratch();
        proposal = point;
        double remaining_sum = 0;
        for (Index j = count - 1; j > 0; --j) {
            const auto left = static_cast<double>(j + 1);
            const double weight = remaining_sum / left + std::sqrt(1 - 1 / left) * random.normal();
            remaining_sum -= weight;
            others.difference(others[j], others[0], offset);
            proposal += scale * weight / std::sqrt(static_cast<double>(count - 1)) * offset;
        }
        return 0;
    }

    move_needs needs(Index /*dimension*/) const {
        detail::require(subset == 0 || subset >= 2, "the walk move's subset is ", subset,
                        "; give 2 or more, or 0 for every partner");
        detail::require(scale > 0 && scale < infinity, "the walk move's scale is ", scale,
                        "; give a positive number");
        return {
            .walkers = std::max<Index>(4, 2 * subset), .allows_periods = true, .continuous = true};
    }

    std::string description() const {
        return subset == 0 && scale == 1
                   ? "walk"
                   : detail::text("walk(subset ", subset, ", scale ", scale, ")");
    }
};

static_assert(ensemble_proposal<walk_move>);

} // namespace jeffreys
