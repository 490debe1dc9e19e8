#pragma once

// Starts with short length scales. From the priors' medians, a function that turns many times
// across the inputs looks like noise, and no gradient leads away from that mode.

#include <jeffreys/bayes/detail/residual_pattern.hpp>
#include <jeffreys/bayes/detail/strongest_wave.hpp>
#include <jeffreys/bayes/hyperpriors.hpp>
#include <jeffreys/bayes/network_posterior.hpp>
#include <jeffreys/bayes/process_posterior.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <numbers>
#include <optional>
#include <vector>

namespace jeffreys::detail {

/// Scales to try, in sds of the inputs and of the target.
struct sharpness {
    double slope;  ///< Of a unit: the inverse of a length scale.
    double height; ///< Of the output weights.
    double noise;
    bool staircase = false; ///< A finite network follows a wave, with a unit for each period.
};

/// Makes a point of a posterior anew, to follow a pattern that its fit has missed.
class sharpener {
public:
    sharpener(const matrix& inputs, const matrix& targets, const residual_pattern& pattern)
        : inputs_(inputs), targets_(targets.cols()), target_(pattern.target),
          followed_(pattern.followed), target_sd_(sd_of(targets.col(pattern.target))),
          unit_slopes_(inputs.cols()) {
        for (Index j = 0; j < inputs.cols(); ++j) {
            const double sd = sd_of(inputs.col(j));
            const bool along =
                followed_ ? followed_->rates[j] != 0 : pattern.input.value_or(j) == j;
            unit_slopes_[j] = sd > 0 && along ? 1 / sd : 0;
        }
        if (followed_) {
            unit_slopes_ = followed_->rates / sd_of(inputs.lazyProduct(followed_->rates));
        }
    }

    /// Evenly spread units follow a wave only if there is one for each half period, and some more.
    std::vector<sharpness> candidates(const finite_model& model) const {
        std::vector<sharpness> all = grid({2, 4, 8, 16, 32, 64, 128}, {1, 4, 16});
        const auto count = static_cast<double>(moved_units(model));
        if (followed_ && count > 4 && 2.5 * followed_->periods > count &&
            followed_->periods <= count) {
            for (sharpness one : grid({2.5, 3.5, 5}, {4, 16, 64, 256})) {
                one.slope /= period(*followed_);
                one.staircase = true;
                all.push_back(one);
            }
        }
        return all;
    }

    vector operator()(const infinite_model& model, vector point, const sharpness& wanted) const {
        const scale_coordinates coordinates(model.priors, inputs_.cols(), model.depth, targets_);
        coordinates.assign(point, scales(coordinates.scales(point), wanted));
        return point;
    }

    vector operator()(const finite_model& model, vector point, const sharpness& wanted,
                      random_stream random) const {
        const Index size = inputs_.cols();
        const scale_coordinates coordinates(model.priors, size, 1, targets_);
        const auto group_scales = [&] {
            const regression_scales at = coordinates.scales(point);
            vector groups = vector::Constant(size + 1, at.biases[0]);
            groups.head(size) = at.inputs;
            return groups;
        };
        auto weights = matrix::Map(&point[coordinates.size()], model.hidden, size + 1);
        weights = weights * group_scales().asDiagonal();
        const Index count = moved_units(model);
        weights.topRows(count) = wanted.staircase && followed_
                                     ? staircase(count, wanted.slope, *followed_)
                                     : even_units(count, wanted.slope, random);
        coordinates.assign(point, scales(coordinates.scales(point), wanted));
        weights = weights * group_scales().cwiseInverse().asDiagonal();
        return point;
    }

private:
    static std::vector<sharpness> grid(std::initializer_list<double> slopes,
                                       std::initializer_list<double> heights) {
        std::vector<sharpness> all;
        for (const double slope : slopes) {
            for (const double height : heights) {
                for (const double noise : {0.8, 0.4, 0.1, 0.025}) {
                    all.push_back({slope, height, noise});
                }
            }
        }
        return all;
    }

    /// With several inputs a quarter of the units stay as they are, to hold what has been fitted.
    Index moved_units(const finite_model& model) const {
        return inputs_.cols() > 1 ? model.hidden - model.hidden / 4 : model.hidden;
    }

    /// Units whose steps lie evenly among the examples: a row each, with the bias last.
    matrix even_units(Index count, double slope, random_stream& random) const {
        const Index size = inputs_.cols();
        const bool one_direction = followed_ || (unit_slopes_.array() > 0).count() == 1;
        matrix units(count, size + 1);
        for (Index unit = 0; unit < count; ++unit) {
            interruption_point();
            vector slopes = slope * unit_slopes_;
            if (!one_direction) {
                slopes.array() *= random.normals(size, 1).array();
            }
            vector sums = inputs_.lazyProduct(slopes);
            const double share = (static_cast<double>(unit) + 0.4 + 0.2 * random.uniform()) /
                                 static_cast<double>(count);
            const auto rank = static_cast<Index>(share * static_cast<double>(sums.size()));
            std::nth_element(sums.begin(), sums.begin() + rank, sums.end());
            units.row(unit).head(size) = slopes;
            units(unit, size) = -sums[rank];
        }
        return units;
    }

    /// In sds of the examples along the wave.
    double period(const wave& followed) const {
        return 2 * std::numbers::pi * unit_slopes_.norm() / followed.rates.norm();
    }

    /// Soft steps one period apart are a line plus a sine. Two or more slow units cancel the line.
    matrix staircase(Index count, double slope, const wave& followed) const {
        const double half = period(followed) / 2;
        const double range = 2 * half * followed.periods;
        const double low = inputs_.lazyProduct(unit_slopes_).minCoeff();
        const double crossing = -half * followed.phase / std::numbers::pi;
        const double middle = crossing + half * std::round((low + range / 2 - crossing) / half);
        const Index steps = std::min(count - 2, static_cast<Index>(followed.periods + 2.5));
        matrix units(count, inputs_.cols() + 1);
        for (Index unit = 0; unit < count; ++unit) {
            const bool slow = unit >= steps;
            const double centre = slow ? low + range * (static_cast<double>(unit - steps) + 0.5) /
                                                   static_cast<double>(count - steps)
                                       : middle + half * static_cast<double>(2 * unit + 1 - steps);
            const double steepness = slow ? 1 / range : slope;
            units.row(unit).head(inputs_.cols()) = steepness * unit_slopes_;
            units(unit, inputs_.cols()) = -steepness * centre;
        }
        return units;
    }

    regression_scales scales(regression_scales at, const sharpness& wanted) const {
        const vector slopes = wanted.slope * unit_slopes_.cwiseAbs();
        at.inputs = (slopes.array() > 0).select(slopes, at.inputs);
        const vector squares = inputs_.cwiseAbs2().colwise().mean();
        at.biases[0] = std::sqrt(squares.dot(slopes.cwiseAbs2())); // so that steps span the data
        at.weights.tail(1).setConstant(wanted.height * target_sd_);
        at.noise[target_] = wanted.noise * target_sd_;
        return at;
    }

    const matrix& inputs_;
    Index targets_;
    Index target_;
    std::optional<wave> followed_;
    double target_sd_;
    vector unit_slopes_; // along a wave; else 1 / sd for the pattern's inputs, and 0 for others
};

/// The best of a grid of sharper points, if the data favour it over `point` by e^10 or more. The
/// normal priors are left out: a point that was placed is nearer its peak than a draw is.
template <std::same_as<network_posterior<>> Posterior>
std::optional<vector> sharper_start(Posterior& density, const vector& point, const matrix& inputs,
                                    const matrix& targets, const residual_pattern& left,
                                    const random_stream& random, Index& evaluations) {
    const sharpener sharpen(inputs, targets, left);
    const auto merit = [&](const vector& at) {
        ++evaluations;
        return density(at) + at.squaredNorm() / 2;
    };
    double best = merit(point) + 10;
    std::optional<vector> found;
    for (const sharpness& wanted : sharpen.candidates(density.model())) {
        vector tried = sharpen(density.model(), point, wanted, random);
        if (const double value = merit(tried); value > best) {
            best = value;
            found = std::move(tried);
        }
    }
    return found;
}

} // namespace jeffreys::detail
