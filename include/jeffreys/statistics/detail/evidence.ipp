#pragma once

#include <jeffreys/statistics/detail/jackknife.hpp>
#include <jeffreys/statistics/detail/level_counts.hpp>
#include <jeffreys/statistics/detail/number_text.hpp>
#include <jeffreys/statistics/detail/thinning.hpp>
#include <jeffreys/statistics/evidence.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>

namespace jeffreys::detail {

/// Means over blocks of steps: a row per block, and four columns per rung.
struct rung_moments {
    /// With L the tempered term less `shift`, and w = exp((beta of the colder rung - beta) L).
    enum column { mean, square, weight, squared_weight, columns_per_rung };

    vector betas;
    vector shift; // each rung's largest value
    matrix blocks;
    double samples_per_rung = 0;

    static double at(const vector& means, Index rung, column which) {
        return means[rung * columns_per_rung + which];
    }
};

inline rung_moments moments_by_rung(const tempered_view& source) {
    const vector& betas = source.betas;
    require(betas.size() > 1 && betas[betas.size() - 1] == 0,
            "evidence needs a ladder that ends at beta 0; use down_to_prior()");
    require(source.steps >= 16, "evidence needs at least 16 kept steps; there are ", source.steps);
    const Index walkers = source.walkers;
    const Index length = divide_up(source.steps, 4096);
    const Index count = source.steps / length;
    const auto block = [&](Index i) { // the few steps left over are the earliest
        return source.read(source.steps - (count - i) * length, length);
    };
    rung_moments out{betas, vector::Constant(betas.size(), -infinity),
                     matrix(count, rung_moments::columns_per_rung * betas.size()),
                     static_cast<double>(count * length * walkers)};
    for (Index i = 0; i < count; ++i) {
        const matrix values = block(i);
        for (Index k = 0; k < betas.size(); ++k) {
            out.shift[k] =
                std::max(out.shift[k], values.middleCols(k * walkers, walkers).maxCoeff());
        }
    }
    for (Index i = 0; i < count; ++i) {
        const matrix values = block(i);
        for (Index k = 0; k < betas.size(); ++k) {
            const matrix term = values.middleCols(k * walkers, walkers).array() - out.shift[k];
            const double gap = k > 0 ? betas[k - 1] - betas[k] : 0;
            const matrix weight =
                term.unaryExpr([&](double value) { return std::exp(gap * value); });
            out.blocks.row(i).segment<4>(4 * k) << term.mean(), term.cwiseAbs2().mean(),
                weight.mean(), weight.cwiseAbs2().mean();
        }
    }
    return out;
}

/// A smooth function of the blocks' means. Its jackknife's values form one series in time, so
/// correlation between steps, walkers and rungs is all allowed for.
template <std::invocable<const vector&> Function>
estimate estimate_from(const matrix& blocks, const Function& function) {
    const vector means = blocks.colwise().mean();
    const double value = function(means);
    const auto others = static_cast<double>(blocks.rows() - 1);
    return {value, mean_estimate(jackknife(value, blocks.rows(), [&](Index i) {
                       return function(means + (means - blocks.row(i).transpose()) / others);
                   })).error};
}

inline void require_overlap(const rung_moments& moments) {
    const vector means = moments.blocks.colwise().mean();
    for (Index k = 1; k < moments.betas.size(); ++k) {
        const double weight = rung_moments::at(means, k, rung_moments::weight);
        const double useful = moments.samples_per_rung * weight * weight /
                              rung_moments::at(means, k, rung_moments::squared_weight);
        require(useful >= 100, "too few samples at beta ", moments.betas[k], " reach beta ",
                moments.betas[k - 1],
                " to give an evidence; add rungs between them, or run longer");
    }
}

inline double step_across(const rung_moments& moments, const vector& means) {
    double sum = 0;
    for (Index k = 1; k < moments.betas.size(); ++k) {
        sum += (moments.betas[k - 1] - moments.betas[k]) * moments.shift[k] +
               std::log(rung_moments::at(means, k, rung_moments::weight));
    }
    return sum;
}

/// Between two rungs the mean is taken as a - c / (beta + b), which is exact for a Gaussian. Its
/// slope is the variance, so the ratio of the two variances gives b.
inline double integrate_across(const rung_moments& moments, const vector& means) {
    const auto mean = [&](Index k) { return rung_moments::at(means, k, rung_moments::mean); };
    const auto variance = [&](Index k) {
        return rung_moments::at(means, k, rung_moments::square) - mean(k) * mean(k);
    };
    double sum = 0;
    for (Index k = 1; k < moments.betas.size(); ++k) {
        const double bend = std::sqrt(variance(k) / variance(k - 1)) - 1;
        const double cold_share = std::isfinite(bend) && bend > -1 && std::abs(bend) > 1e-6
                                      ? (1 + 1 / bend) * (1 - std::log1p(bend) / bend)
                                      : 0.5;
        sum +=
            (moments.betas[k - 1] - moments.betas[k]) *
            std::lerp(mean(k) + moments.shift[k], mean(k - 1) + moments.shift[k - 1], cold_share);
    }
    return sum;
}

JEFFREYS_INLINE std::string frozen_level(const tempered_view& source) {
    const Index rungs = source.betas.size();
    if (rungs < 2 || source.steps < 64) {
        return {};
    }
    const Index kept = std::clamp<Index>((Index{1} << 20) / (rungs * source.walkers), 128, 1024);
    const matrix terms = read_thinned(source.steps, divide_up(source.steps, kept), source.read);
    // The hotter rungs' own levels matter only to an evidence.
    const level_mixing worst =
        slowest_level(terms, source.walkers, source.betas[rungs - 1] == 0 ? rungs : 1);
    return worst.renewals >= 15
               ? ""
               : sentence(
                     "levels that never mix: walkers seldom cross a log likelihood of ",
                     worst.level,
                     " except by swaps, so the weight of what lies above it is unknown, and so is "
                     "any evidence; run much longer, or add a move that jumps there and back");
}

inline estimate unless_frozen(const tempered_view& source, const estimate& found) {
    return {found.value, frozen_level(source).empty() ? found.error : infinity};
}

JEFFREYS_INLINE estimate stepping_stones(const tempered_view& source) {
    const auto moments = moments_by_rung(source);
    require_overlap(moments);
    const auto sum = [&](const vector& means) { return step_across(moments, means); };
    return unless_frozen(source, estimate_from(moments.blocks, sum));
}

JEFFREYS_INLINE estimate thermodynamic_integral(const tempered_view& source) {
    const auto moments = moments_by_rung(source);
    require_overlap(moments);
    require(moments.blocks.allFinite(),
            "the likelihood is -inf on part of the prior, where thermodynamic integration is "
            "wrong; use stepping stones");
    const auto integral = [&](const vector& means) { return integrate_across(moments, means); };
    const estimate found = estimate_from(moments.blocks, integral);
    const estimate bias = estimate_from(moments.blocks, [&](const vector& means) {
        return integral(means) - step_across(moments, means);
    });
    const double squared_bias = std::max(bias.value * bias.value - bias.error * bias.error, 0.0);
    return unless_frozen(source,
                         {found.value, std::sqrt(found.error * found.error + squared_bias)});
}

} // namespace jeffreys::detail
