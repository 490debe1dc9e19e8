#pragma once

#include <jeffreys/sampling/state.hpp>

namespace jeffreys {
namespace detail {

JEFFREYS_INLINE void check_plan(const run_plan& plan) {
    constexpr Index most = Index{1} << 52; // counts are stored as doubles
    require(plan.warmup >= 0 && plan.warmup <= most, "warmup is ", plan.warmup, "; give 0 to 2^52");
    require(plan.steps >= 0 && plan.steps <= most, "steps is ", plan.steps, "; give 0 to 2^52");
    require(plan.thin >= 1 && plan.thin <= most, "thin is ", plan.thin, "; give 1 to 2^52");
}

JEFFREYS_INLINE void record_divergence(sampler_state& state, Index row) {
    constexpr Index most = 256;
    matrix& starts = state.divergent_starts;
    if (state.step >= state.plan.warmup) {
        const Index place = starts.rows() < most ? starts.rows() : state.divergences % most;
        starts.conservativeResize(std::max(starts.rows(), place + 1), state.chain_dimension());
        starts.row(place) = state.position(row);
    }
    ++state.divergences;
}

} // namespace detail

JEFFREYS_INLINE vector sampler_state::position(Index row) const {
    if (constraints.empty()) {
        return walkers.points.row(row);
    }
    vector point(constraints.dimension());
    constraints.constrain(walkers.points.row(row), point);
    return point;
}

JEFFREYS_INLINE matrix sampler_state::acceptance() const {
    return accepted.reshaped<Eigen::RowMajor>(rungs(), walkers_per_rung()) / counted_steps();
}

JEFFREYS_INLINE vector sampler_state::swap_rates() const {
    return swapped / (counted_steps() * static_cast<double>(walkers_per_rung()));
}

JEFFREYS_INLINE void sampler_state::count_visit(Index replica, const vector_view& point) {
    double* const record = &visits(replica, 0);
    const double weight = 1 / ++record[0];
    for (Index i = 0; i < point.size(); ++i) {
        const double gap = point[i] - record[1 + i];
        record[1 + i] += weight * gap;
        record[1 + point.size() + i] += (1 - weight) * gap * gap;
    }
}

JEFFREYS_INLINE vector sampler_state::variance_between_replicas() const {
    vector shares(visits.cols() / 2);
    for (Index i = 0; i < shares.size(); ++i) {
        const auto counts = visits.col(0);
        const auto means = visits.col(1 + i);
        const double mean = counts.dot(means) / counts.sum();
        double between = 0;
        for (Index replica = 0; replica < visits.rows(); ++replica) {
            between += counts[replica] * (means[replica] - mean) * (means[replica] - mean);
        }
        shares[i] = between > 0 ? between / (between + visits.col(1 + shares.size() + i).sum()) : 0;
    }
    if (shares.size() == 0 || constraints.empty()) {
        return shares;
    }
    // The last entry of a simplex is what the one before it leaves.
    vector by_parameter(constraints.dimension());
    Index free = 0;
    Index parameter = 0;
    for (const auto& block : blocks_of(constraints)) {
        for (Index k = 0; k < block.size; ++k) {
            by_parameter[parameter++] = shares[free + std::min(k, block.free_size() - 1)];
        }
        free += block.free_size();
    }
    return by_parameter;
}

} // namespace jeffreys
