#pragma once

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/statistics/principal_axes.hpp>
#include <jeffreys/statistics/resolution.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys {

JEFFREYS_INLINE std::string resolution::statement() const {
    return detail::text("The data resolve ", resolved, " of ", directions,
                        directions == 1 ? " direction." : " directions.");
}

JEFFREYS_INLINE std::string resolution::warning() const {
    return complete() ? ""
                      : detail::text(statement(),
                                     " As a prior, the Jeffreys density favours fits at which the "
                                     "others are widest, which can bias a posterior badly. Reduce "
                                     "the model, or use another prior.");
}

namespace detail {

// Near the samples, log L = c + sum of b_i u_i - k |y - mean|^2 / 2, with u_i the principal
// coordinates of the outputs y, and k^(-1/2) the likelihood's own unit of noise. Along an axis of
// width w, the score (k + b^2) w^2 is 1 if the likelihood alone confines the samples, at least 0.58
// if it does so from one side, and 0.42 for data at the middle of a manifold sqrt(2 pi) units wide.
inline resolution resolve_outputs(const matrix& outputs, const vector& log_likelihood,
                                  Index directions) {
    constexpr double least_score = 0.4;
    const matrix_view rows = outputs;
    const principal_axes cloud = find_principal_axes( // the further axes take up its bending
        borrowed_rows{rows}, [](const matrix_view& same) { return matrix(same); },
        {.count = 3 * directions});
    const Index axes = (cloud.widths.array() > 1e-9 * cloud.widths[0]).count();
    resolution found{0, directions};
    if (axes == 0) {
        return found;
    }

    // The coordinates are uncorrelated, so k comes from what they leave of |y - mean|^2.
    matrix basis = cloud.project(outputs).leftCols(axes).transpose();
    basis.rowwise().normalize();
    vector squares = (outputs.rowwise() - cloud.mean.transpose()).rowwise().squaredNorm();
    squares.array() -= squares.mean();
    vector rest = squares;
    const double left = remove_parts(basis, rest);
    const double curvature = // 0 where the outputs lie on a sphere, which leaves nothing to fit
        left > 1e-6 * squares.norm() ? std::max(-2 * rest.dot(log_likelihood) / (left * left), 0.0)
                                     : 0;
    const vector tilt = log_likelihood + curvature / 2 * squares;
    for (Index i = 0; i < axes; ++i) {
        const double score =
            curvature * cloud.widths[i] * cloud.widths[i] +
            std::pow(basis.row(i).dot(tilt), 2) / static_cast<double>(outputs.rows());
        found.resolved += i < directions && score > least_score ? 1 : 0;
    }
    return found;
}

JEFFREYS_INLINE std::optional<resolution> posterior_resolution(const samples_view& samples,
                                                               const tempered_view& likelihoods,
                                                               const row_function& decode,
                                                               Index size) {
    const Index total = samples.steps * samples.walkers;
    const Index count = std::min(total, rows_that_fit(2000, size));
    if (count < 20 * (samples.dimension + 1)) {
        return std::nullopt;
    }
    matrix points(count, samples.dimension);
    vector log_likelihood(count);
    for (Index i = 0; i < count; ++i) {
        const Index step = i * samples.steps / count;
        points.row(i) = samples.read_steps(step, 1).row(i % samples.walkers);
        log_likelihood[i] = likelihoods.read(step, 1)(0, i % samples.walkers);
    }
    const matrix outputs = decode(points);
    if (!outputs.allFinite() || !log_likelihood.allFinite()) {
        return std::nullopt;
    }
    return resolve_outputs(outputs, log_likelihood, samples.dimension);
}

} // namespace detail
} // namespace jeffreys
