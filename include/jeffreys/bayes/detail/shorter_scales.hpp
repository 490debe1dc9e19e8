#pragma once

// The infinite model's evidence at shorter length scales. A fast wave lies far out in the tail of
// the kernel's spectrum, so its mode has output weights of up to thousands of times the noise, and
// a climb from anywhere else slides back to the mode where all is noise.

#include <jeffreys/bayes/detail/climb.hpp>
#include <jeffreys/bayes/detail/residual_pattern.hpp>
#include <jeffreys/bayes/detail/sharper_starts.hpp>
#include <jeffreys/bayes/process_posterior.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// Up to `count` examples around the inputs' mean. They lie as densely as the whole.
inline std::vector<Index> central_examples(const matrix& inputs, Index count) {
    std::vector<Index> rows(static_cast<std::size_t>(inputs.rows()));
    std::iota(rows.begin(), rows.end(), 0);
    if (count < inputs.rows()) {
        const vector squares = (inputs.rowwise() - inputs.colwise().mean()).rowwise().squaredNorm();
        std::ranges::sort(rows, {}, [&](Index i) { return std::pair(squares[i], i); });
        rows.resize(static_cast<std::size_t>(count));
    }
    return rows;
}

/// A start for a climb: the best of a grid of slopes and of ratios of noise to height, among those
/// that leave less to noise than `point` does. The height needs no grid: for a covariance h^2 C the
/// evidence peaks at h^2 = y' C^-1 y / n. Without a pattern to follow, the search is kept cheap: it
/// takes a patch of the examples, and gives nothing unless it passes the evidence of `point`.
template <std::same_as<process_posterior<>> Posterior>
std::optional<vector> shorter_scales(const Posterior& density, const vector& point,
                                     const matrix& inputs, const matrix& targets,
                                     const residual_pattern& left) {
    const std::vector<Index> rows =
        central_examples(inputs, left.suspected() ? inputs.rows() : 256);
    const auto count = static_cast<double>(rows.size());
    const matrix examples = inputs(rows, Eigen::indexing::all);
    vector values = targets(rows, left.target);
    const regression_scales now = density.scales(point);
    const double noise = now.noise[left.target];
    double best = -infinity;
    if (!left.suspected()) {
        best = process_fit(density.kernel(now)(examples), values, noise).log_likelihood;
    }
    values.array() -= values.mean();
    const sharpener sharpen(inputs, targets, left);
    const double sd = sd_of(targets.col(left.target));
    std::optional<vector> found;
    for (Index doublings = 1; Index{2} << doublings <= std::max<Index>(inputs.rows(), 64);
         ++doublings) {
        const double slope = std::exp2(doublings);
        regression_scales at = density.scales(sharpen(density.model(), point, {slope, 1, 1}));
        at.weights.tail(1).setOnes();
        at.biases.tail(1).setZero();
        const matrix gram = density.kernel(at)(examples);
        for (const double ratio : {1e-1, 1e-2, 1e-3, 1e-4}) {
            const process_fit fit(gram, values, ratio);
            if (!std::isfinite(fit.log_likelihood)) {
                break;
            }
            const double squares = values.dot(fit.weights);
            const double height = std::sqrt(squares / count);
            const double evidence =
                fit.log_likelihood + (squares - count) / 2 - count * std::log(height);
            if (evidence > best && height * ratio < 0.95 * noise) {
                best = evidence;
                found = sharpen(density.model(), point, {slope, height / sd, height * ratio / sd});
            }
        }
    }
    return found;
}

/// The mode above that start, if it is higher than `point` by e^10 or more.
template <std::same_as<process_posterior<>> Posterior>
std::optional<vector> sharper_start(Posterior& density, const vector& point, const matrix& inputs,
                                    const matrix& targets, const residual_pattern& left,
                                    const random_stream& /*random*/, Index& evaluations) {
    const std::optional<vector> start = shorter_scales(density, point, inputs, targets, left);
    if (!start) {
        return std::nullopt;
    }
    climb search = climb::from(density, *start);
    while (!search.ended) {
        search.advance(density);
    }
    evaluations += search.steps + 2;
    return search.value > density(point) + 10 ? std::optional(search.point) : std::nullopt;
}

} // namespace jeffreys::detail
