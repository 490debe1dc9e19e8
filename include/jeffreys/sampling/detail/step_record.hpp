#pragma once

#include <jeffreys/sampling/state.hpp>

namespace jeffreys::detail {

/// What a chain keeps of one step of one rung, flattened.
struct step_record {
    step_record(const sampler_state& state, Index rung, vector& scratch)
        : points(rows_of(state.walkers.points, state, rung)),
          blobs(rows_of(state.walkers.tempered.blobs, state, rung)),
          log_likelihood(state.walkers.tempered.values), log_prob(scratch) {
        scratch.resize(state.walkers_per_rung());
        for (Index walker = 0; walker < scratch.size(); ++walker) {
            scratch[walker] =
                state.walkers.log_density(rung * scratch.size() + walker, state.betas[rung]);
        }
    }

    Eigen::Map<const vector> points;
    Eigen::Map<const vector> blobs;
    const vector& log_likelihood;
    const vector& log_prob;

private:
    static Eigen::Map<const vector> rows_of(const matrix& values, const sampler_state& state,
                                            Index rung) {
        const Index size = state.walkers_per_rung() * values.cols();
        return {values.data() + rung * size, size};
    }
};

} // namespace jeffreys::detail
