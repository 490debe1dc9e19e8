#pragma once

// Folds scales, shifts and activations into the steps before them, and drops what is not used.

#include <jeffreys/model/detail/graph/draft.hpp>

#include <numeric>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// Only the steps that `output` depends on. It is then the last.
inline std::vector<step_draft> pruned(std::vector<step_draft> steps, Index output) {
    std::vector<bool> used(steps.size());
    used[output] = true;
    for (Index k = output; k >= 0; --k) {
        for (const Index input : steps[k].inputs) {
            used[input] = used[input] || used[k];
        }
    }
    std::vector<Index> numbers(steps.size());
    std::vector<step_draft> kept;
    for (Index k = 0; k <= output; ++k) {
        if (used[k]) {
            numbers[k] = std::ssize(kept);
            for (Index& input : kept.emplace_back(std::move(steps[k])).inputs) {
                input = numbers[input];
            }
        }
    }
    return kept;
}

/// Multiplies each unit's result by its scale, if the operation can do that at no cost.
struct scale_absorber {
    const vector& scales;

    bool operator()(dense_draft& map) const {
        map.weight.array().colwise() *= scales.array();
        return true;
    }

    /// Every use of a matrix must have the same scales.
    bool operator()(convolution_draft& map) const {
        const Index outputs = map.weights.cols();
        std::vector<Index> places(map.weights.rows() / map.inputs, -1);
        for (const tap& one : map.taps) {
            Index& place = places[one.matrix];
            place = place < 0 ? one.to : place;
            if (scales.segment(place, outputs) != scales.segment(one.to, outputs)) {
                return false;
            }
        }
        for (Index row = 0; row < map.weights.rows(); ++row) {
            if (const Index place = places[row / map.inputs]; place >= 0) {
                map.weights.row(row).array() *= scales.segment(place, outputs).transpose().array();
            }
        }
        return true;
    }

    /// Unequal scales would break up its runs.
    bool operator()(mixing_draft& map) const {
        if (scales.minCoeff() != scales.maxCoeff()) {
            return false;
        }
        for (std::vector<link>& links : map.links) {
            for (link& one : links) {
                one.weight *= scales[0];
            }
        }
        return true;
    }

    bool operator()(scaling_draft& map) const { return multiply(map.scales); }
    bool operator()(normalisation_draft& map) const { return multiply(map.scales); }
    bool operator()(const product_draft& /*map*/) const { return scales.isOnes(0); }
    bool operator()(const maximum_draft& /*map*/) const { return scales.isOnes(0); }

    bool multiply(vector& own) const {
        own.array() *= scales.array();
        return true;
    }
};

/// A first step that only spreads the coordinates out takes in the linear step after it. A product
/// of two full matrices is never formed, for its rounding could raise their rank.
inline bool extend_first(step_draft& first, const step_draft& next) {
    constexpr Index most_weights = Index{1} << 22;
    matrix& weight = std::get<dense_draft>(first.map).weight;
    const bool dense = std::holds_alternative<dense_draft>(next.map);
    if (!(dense || std::holds_alternative<convolution_draft>(next.map) ||
          std::holds_alternative<mixing_draft>(next.map)) ||
        (!dense && next.units() * weight.cols() > most_weights) ||
        (weight.array() != 0).rowwise().count().maxCoeff() > 1) {
        return false;
    }
    matrix product(next.units(), weight.cols());
    for (Index c = 0; c < weight.cols(); ++c) {
        interruption_point();
        product.col(c) = next.apply(weight.col(c), {});
    }
    weight = std::move(product);
    first.bias = next.apply(first.bias, {}) + next.bias;
    return true;
}

/// Whether `next`, the only use of `earlier`, has become part of it.
inline bool fold(step_draft& earlier, const step_draft& next) {
    if (earlier.function.type != activation::kind::linear) {
        return false;
    }
    if (const auto* scaled = std::get_if<scaling_draft>(&next.map)) {
        if (!std::visit(scale_absorber{scaled->scales}, earlier.map)) {
            return false;
        }
        earlier.bias = scaled->scales.cwiseProduct(earlier.bias) + next.bias;
    } else if (!earlier.inputs.empty() || !extend_first(earlier, next)) {
        return false;
    }
    earlier.function = next.function;
    return true;
}

inline std::vector<step_draft> simplified(std::vector<step_draft> all, Index output) {
    std::vector<step_draft> steps = pruned(std::move(all), output);
    std::vector<Index> uses(steps.size());
    for (const step_draft& one : steps) {
        for (const Index input : one.inputs) {
            ++uses[input];
        }
    }
    std::vector<Index> homes(steps.size()); // the step that each has become part of
    std::iota(homes.begin(), homes.end(), Index{0});
    for (Index k = 1; k < std::ssize(steps); ++k) {
        std::vector<Index>& inputs = steps[k].inputs;
        for (Index& input : inputs) {
            input = homes[input];
        }
        if (inputs.size() == 1 && uses[inputs[0]] == 1 && fold(steps[inputs[0]], steps[k])) {
            homes[k] = inputs[0];
            uses[inputs[0]] = uses[k];
        }
    }
    return pruned(std::move(steps), homes.back());
}

} // namespace jeffreys::detail
