#pragma once

#include <jeffreys/sampling/moves/de_move.hpp>

#include <cmath>

namespace jeffreys::detail {

/// Differential evolution that frees a walker from a narrow place, and needs no spanning ensemble.
/// Half of its jumps are cut by up to a hundred times. With fewer than 2 d walkers, half have their
/// coordinates' signs drawn anew, and so leave the walkers' span.
struct unguided_proposal {
    double propose(const vector_view& point, partners& others, random_stream& random,
                   vector_ref proposal) const {
        de_move{}.propose(point, others, random, proposal);
        const double share = std::pow(100.0, std::min(1 - 2 * random.uniform(), 0.0));
        const bool scrambled = others.size() < point.size() && random.below(2) == 0;
        for (Index i = 0; i < point.size(); ++i) {
            const double sign = scrambled && random.below(2) == 0 ? -1 : 1;
            proposal[i] = point[i] + sign * share * (proposal[i] - point[i]);
        }
        return 0;
    }
};

} // namespace jeffreys::detail
