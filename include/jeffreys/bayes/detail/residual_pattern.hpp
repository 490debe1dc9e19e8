#pragma once

// Noise is independent from example to example. Where neighbours' residuals agree, or all follow
// a wave, the fit has taken part of the function for noise.

#include <jeffreys/bayes/detail/strongest_wave.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace jeffreys::detail {

inline double sd_of(const vector& values) {
    return std::sqrt((values.array() - values.mean()).square().mean());
}

struct residual_pattern {
    Index target = 0;
    std::optional<Index> input{}; ///< Along which neighbours agree; none if in all inputs at once.
    /// Noise passes s of these with a chance below exp(-s^2 / 2). For neighbours, the sum of their
    /// products over its sd were they independent.
    double sigmas = 0;
    double correlation = 0; ///< Of neighbours, or the wave's share of the residuals' variance.
    double share = 0;       ///< The variance that this stands for, over the target's.
    std::optional<wave> followed{}; ///< If it is a wave.

    /// Beyond what is usual by chance.
    bool suspected() const { return sigmas > 3 && share > 1e-6; }

    /// Beyond chance, and large. Neighbours also agree where the noise itself is a little
    /// correlated, so they must hold most of it, or a tenth of the target's variance.
    bool glaring() const {
        return sigmas > 5 && share > 0.01 && (correlation > (followed ? 0.1 : 0.5) || share > 0.1);
    }
};

using example_pairs = std::vector<std::pair<Index, Index>>;

/// Examples that follow each other along one input. Ties have no order, and are no pairs.
inline example_pairs neighbours_along(const vector& input) {
    std::vector<std::pair<double, Index>> sorted(input.size());
    for (Index i = 0; i < input.size(); ++i) {
        sorted[i] = {input[i], i};
    }
    std::ranges::sort(sorted);
    example_pairs pairs;
    for (std::size_t i = 1; i < sorted.size(); ++i) {
        if (sorted[i].first > sorted[i - 1].first) {
            pairs.emplace_back(sorted[i - 1].second, sorted[i].second);
        }
    }
    return pairs;
}

/// Up to 512 examples, each with the nearest that differs from it. No pair comes twice.
inline example_pairs nearest_neighbours(const matrix& inputs) {
    const Index count = std::min<Index>(inputs.rows(), 512);
    example_pairs pairs;
    for (Index k = 0; k < count; ++k) {
        interruption_point();
        const Index i = k * inputs.rows() / count;
        const vector squares = (inputs.rowwise() - inputs.row(i)).rowwise().squaredNorm();
        Index j = 0;
        if ((squares.array() > 0).select(squares, infinity).minCoeff(&j) < infinity) {
            const std::pair pair(std::min(i, j), std::max(i, j));
            if (std::ranges::find(pairs, pair) == pairs.end()) {
                pairs.push_back(pair);
            }
        }
    }
    return pairs;
}

/// The most significant wave or agreement of neighbours, over all inputs and targets.
inline residual_pattern find_pattern(const matrix& inputs, const matrix& targets,
                                     const matrix& residuals) {
    residual_pattern strongest;
    const auto consider = [&](const residual_pattern& found) {
        if (std::isfinite(found.share) && found.suspected() &&
            std::pair(found.glaring(), found.sigmas) >
                std::pair(strongest.glaring(), strongest.sigmas)) {
            strongest = found;
        }
    };
    const auto test = [&](const example_pairs& pairs, std::optional<Index> input) {
        for (Index k = 0; k < targets.cols(); ++k) {
            double products = 0;
            double squared_products = 0;
            double squares = 0;
            for (const auto& [i, j] : pairs) {
                const double a = residuals(i, k);
                const double b = residuals(j, k);
                products += a * b;
                squared_products += a * b * a * b;
                squares += (a * a + b * b) / 2;
            }
            const double sigmas = products / std::sqrt(squared_products);
            const double variance = std::pow(sd_of(targets.col(k)), 2);
            const double share = products / (static_cast<double>(pairs.size()) * variance);
            consider({k, input, sigmas, products / squares, share});
        }
    };
    for (Index j = 0; j < inputs.cols(); ++j) {
        interruption_point();
        test(neighbours_along(inputs.col(j)), j);
    }
    if (inputs.cols() > 1) {
        test(nearest_neighbours(inputs), std::nullopt);
    }
    for (Index k = 0; const std::optional<wave>& found : strongest_waves(inputs, residuals)) {
        if (found && found->log_chance < 0) {
            const double left = std::pow(sd_of(residuals.col(k)) / sd_of(targets.col(k)), 2);
            consider({k, std::nullopt, std::sqrt(-2 * found->log_chance), found->share,
                      found->share * left, found});
        }
        ++k;
    }
    return strongest;
}

/// What a fit may have missed: a pattern, or else the target that it leaves most to noise, if that
/// is over a quarter of its variance. A search for a better fit does no harm if there is none.
inline std::optional<residual_pattern> find_doubt(const matrix& inputs, const matrix& targets,
                                                  const matrix& residuals) {
    if (residual_pattern found = find_pattern(inputs, targets, residuals); found.suspected()) {
        return found;
    }
    std::optional<residual_pattern> noisiest;
    double most = 0.5;
    for (Index k = 0; k < targets.cols(); ++k) {
        if (const double left = sd_of(residuals.col(k)) / sd_of(targets.col(k));
            left > most && left < infinity) {
            most = left;
            noisiest = {.target = k};
        }
    }
    return noisiest;
}

} // namespace jeffreys::detail
