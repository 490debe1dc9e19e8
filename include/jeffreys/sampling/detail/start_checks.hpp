#pragma once

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/sampling/failures.hpp>
#include <jeffreys/sampling/ladders.hpp>
#include <jeffreys/sampling/periods.hpp>
#include <jeffreys/sampling/state.hpp>

#include <numeric>

namespace jeffreys::detail {

/// The dimension of the flat that the points span, whatever the units of each coordinate.
inline Index affine_rank(const matrix_view& points) {
    matrix coordinates = (points.rowwise() - points.row(0)).transpose();
    Index rank = 0;
    for (Index i = 0; i < coordinates.rows(); ++i) {
        auto coordinate = coordinates.row(i);
        const double size = coordinate.cwiseAbs().maxCoeff();
        if (size == 0) {
            continue;
        }
        // The differences are only as exact as the points that they came from.
        const double noise = 1e-10 + 1e-15 * points.col(i).cwiseAbs().maxCoeff() / size;
        coordinate /= size;
        remove_parts(coordinates.topRows(rank), coordinate);
        remove_parts(coordinates.topRows(rank), coordinate);
        if (coordinate.cwiseAbs().maxCoeff() > noise) {
            coordinates.row(rank++) = coordinate.normalized();
        }
    }
    return rank;
}

inline void check_walker_count(Index walkers, Index dimension, const move_needs& needs,
                               bool allow_few) {
    require(walkers >= needs.walkers, "there are ", walkers,
            " walkers, and this move needs at least ", needs.walkers);
    if (needs.spanning) {
        require(walkers > dimension, walkers, " walkers cannot span ", dimension,
                " dimensions; use at least ", 2 * dimension);
        require(walkers >= 2 * dimension || allow_few, walkers, " walkers mix badly in ", dimension,
                " dimensions; use at least ", 2 * dimension,
                " (in C++, allow_few_walkers overrides this)");
    }
}

/// A periodic parameter must be its own free coordinate, under the same number.
inline void check_free_periods(std::span<const period> periods, const constraints& rules) {
    Index first = 0;
    bool shifted = false;
    for (const constraint_block& block : blocks_of(rules)) {
        const bool real = block.kind == constraint_block::rule::bounds &&
                          interval{block.lower, block.upper}.open();
        for (const period& p : periods) {
            require(p.coordinate < first || p.coordinate >= first + block.size ||
                        (real && !shifted),
                    "the parameter ", block.name,
                    " has a period; declare it real, and before any simplex");
        }
        first += block.size;
        shifted = shifted || block.free_size() < block.size;
    }
}

inline void reset_counts(sampler_state& state) {
    state.accepted.setZero(state.walkers.size());
    state.journey.setZero(state.walkers.size());
    state.swapped.setZero(state.rungs() - 1);
    state.round_trips = 0;
    state.divergences = 0;
    state.divergent_starts = {};
    if (state.rungs() > 1) {
        state.replicas.resize(state.walkers.size());
        std::iota(state.replicas.data(), state.replicas.data() + state.replicas.size(), 0.0);
        state.visits.setZero(state.walkers.size(), 1 + 2 * state.dimension());
    }
}

inline sampler_state blank_state(const run_plan& plan, const vector& betas, Index walkers,
                                 Index dimension, const move_needs& needs, Index blob_size) {
    check_betas(betas);
    const Index rows = betas.size() * walkers;
    const matrix gradients = matrix::Zero(rows, needs.gradients ? dimension : 0);
    sampler_state state;
    state.plan = plan;
    state.betas = betas;
    state.walkers = {matrix(rows, dimension),
                     {vector::Zero(rows), gradients, matrix(rows, 0)},
                     {vector::Zero(rows), gradients, matrix::Zero(rows, blob_size)}};
    state.tuning = matrix::Zero(betas.size(), needs.tuning);
    reset_counts(state);
    return state;
}

inline void check_layout(const sampler_state& state, const move_needs& needs, Index blob_size) {
    const term_values& tempered = state.walkers.tempered;
    require(state.tuning.cols() == needs.tuning && tempered.blobs.cols() == blob_size &&
                (tempered.gradients.cols() > 0) == needs.gradients,
            "this state was begun by a sampler with another move or density");
}

inline void check_start_points(const sampler_state& state, const move_needs& needs) {
    const Index walkers = state.walkers_per_rung();
    const matrix& points = state.walkers.points;
    for (Index row = 0; row < points.rows(); ++row) {
        if (!points.row(row).allFinite()) {
            refuse(walker_text(row, walkers), " starts at ", point_text(points.row(row)),
                   "; give finite numbers");
        }
    }
    for (Index rung = 0; needs.spanning && rung < state.rungs(); ++rung) {
        const Index rank = affine_rank(points.middleRows(rung * walkers, walkers));
        require(rank == state.dimension(), "the starting walkers have rank ", rank,
                " and need rank ", state.dimension(),
                ", or they never leave their subspace; scatter them in every coordinate");
    }
}

inline void check_start_values(const sampler_state& state) {
    const Index walkers = state.walkers_per_rung();
    const walker_set& set = state.walkers;
    for (Index row = 0; row < set.size(); ++row) {
        const double beta = state.betas[row / walkers];
        const char* fault = nullptr;
        if (set.log_density(row, beta) == -infinity) {
            fault = "the density is -inf";
        } else if (!set.reference.gradients.row(row).allFinite() ||
                   (beta > 0 && !set.tempered.gradients.row(row).allFinite())) {
            fault = "the gradient is not finite";
        }
        if (fault != nullptr) {
            refuse(walker_text(row, walkers), " starts at ", point_text(state.position(row)),
                   ", where ", fault, "; start every walker inside the support");
        }
    }
}

} // namespace jeffreys::detail
