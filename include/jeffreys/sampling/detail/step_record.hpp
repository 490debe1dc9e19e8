#pragma once

#include <jeffreys/sampling/state.hpp>

namespace jeffreys::detail {

/// What a chain keeps of one step of one rung, flattened, and in the user's coordinates.
struct step_record {
    step_record(const sampler_state& state, Index rung, vector& scratch)
        : points(state.constraints.empty()
                     ? rows_of(state.walkers.points, state, rung)
                     : values(sized(scratch, state) + state.walkers_per_rung(),
                              state.walkers_per_rung() * state.chain_dimension())),
          blobs(rows_of(state.walkers.tempered.blobs, state, rung)),
          log_likelihood(state.walkers.tempered.values),
          log_prob(sized(scratch, state), state.walkers_per_rung()) {
        const Index count = log_prob.size();
        const Index size = state.constraints.dimension();
        const double beta = state.betas[rung];
        for (Index walker = 0; walker < count; ++walker) {
            const Index row = rung * count + walker;
            scratch[walker] = state.walkers.log_density(row, beta);
            if (size > 0) {
                scratch[walker] -= state.constraints.constrain(
                    state.walkers.points.row(row), scratch.segment(count + walker * size, size));
            }
        }
    }

    using values = Eigen::Map<const vector>;

    values points;
    values blobs;
    const vector& log_likelihood;
    values log_prob;

private:
    /// Room for the log probabilities, and then for constrained points.
    static const double* sized(vector& scratch, const sampler_state& state) {
        scratch.resize(state.walkers_per_rung() * (1 + state.constraints.dimension()));
        return scratch.data();
    }

    static values rows_of(const matrix& all, const sampler_state& state, Index rung) {
        const Index size = state.walkers_per_rung() * all.cols();
        return {all.data() + rung * size, size};
    }
};

} // namespace jeffreys::detail
