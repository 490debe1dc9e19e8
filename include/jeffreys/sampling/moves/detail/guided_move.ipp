#pragma once

#include <jeffreys/sampling/moves/detail/guided/step.hpp>
#include <jeffreys/sampling/moves/guided_move.hpp>

#include <numeric>

namespace jeffreys {

JEFFREYS_INLINE vector detail::fit_tilt(any_density guide, const guide_data& data) {
    const Index count = data.points.rows();
    const Index size = data.points.cols();
    term_values guessed{vector(count), matrix(count, 0), matrix(count, 0)};
    std::vector<Index> rows(count);
    std::iota(rows.begin(), rows.end(), 0);
    worker_of(guide).prepare(data.points);
    worker_of(guide).evaluate(data.points, rows, guessed); // NaN where it fails
    const vector errors = data.values - guessed.values;
    const vector weights = errors.array().isFinite().select(data.weights, 0);
    if (!(weights.sum() * weights.sum() > 10 * static_cast<double>(size) * weights.squaredNorm())) {
        return {};
    }
    const vector centre = data.points.transpose().lazyProduct(weights) / weights.sum();
    matrix sums = matrix::Zero(size, size); // the lower triangle
    matrix moments = matrix::Zero(size, 1);
    vector offset(size);
    for (Index i = 0; i < count; ++i) {
        offset = data.points.row(i).transpose() - centre;
        for (Index j = 0; j < size && weights[i] > 0; ++j) {
            add_scaled(&sums(j, 0), weights[i] * offset[j], offset.data(), j + 1);
            moments(j, 0) += weights[i] * offset[j] * errors[i];
        }
    }
    sums.diagonal() *= 1 + 1e-9; // a simplex's coordinates depend on each other
    if (!factor_cholesky(sums)) {
        return {};
    }
    solve_lower(sums, moments);
    const vector tilt = invert_lower(sums).transpose().lazyProduct(moments);
    return tilt.allFinite() ? tilt : vector();
}

JEFFREYS_INLINE guided_move::guided_move(guided_options options, detail::guide_source source)
    : options_(options), source_(std::move(source)) {
    detail::require(options.unguided_share >= 0 && options.unguided_share < 1,
                    "the unguided share is ", options.unguided_share,
                    "; give 0 or more, and less than 1");
    detail::require(options.guide_cost >= 0 && options.guide_cost < infinity,
                    "the guide's cost is ", options.guide_cost,
                    "; give a finite number, 0 or more");
    [[maybe_unused]] const hamiltonian_move checked(options.paths);
}

JEFFREYS_INLINE move_needs guided_move::needs(Index dimension) const {
    return {.walkers = 4,
            .spanning = false,
            .allows_periods = true,
            .tuning = detail::guided_step::size +
                      hamiltonian_move(options_.paths).needs(dimension).tuning,
            .continuous = true};
}

JEFFREYS_INLINE std::string guided_move::description() const {
    return options_ == guided_options{}
               ? "guided"
               : detail::text("guided(target_acceptance ", options_.paths.target_acceptance,
                              ", max_leaps ", options_.paths.max_leaps, ", dense_metric_up_to ",
                              options_.paths.dense_metric_up_to, ", unguided_share ",
                              options_.unguided_share, ", guide_cost ", options_.guide_cost, ")");
}

JEFFREYS_INLINE void guided_move::step(detail::erased_context& context) {
    detail::scratch_in<detail::guided_step>(scratch_).take(context, options_, source_);
}

} // namespace jeffreys
