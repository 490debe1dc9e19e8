#pragma once

#include <jeffreys/core/types.hpp>

#include <functional>
#include <vector>

namespace jeffreys::detail {

/// The features that one step of a program gives, as a part of a padded row.
struct feature_block {
    enum class kind {
        slopes,     ///< Of an activation that bends.
        soft_steps, ///< sigmoid(sharpness * input), where the slope jumps.
        log_totals, ///< Of either of those over the step: log sum |f| and log sum f^2.
        log_gains   ///< Of a normalisation's groups.
    };

    kind type;
    Index step;
    Index first;
    Index size;
    Index end;   ///< first + size, padded
    double cost; ///< Multiply-adds of a plain pass up to here.
};

/// Asks for the features of the first `depth` blocks or, with weights, for their weighted sum.
struct slope_query {
    row_span<const double> points;
    Index count;
    Index depth;
    const float* sharpness; ///< If null, the inputs take the place of soft steps.
    row_span<float> features{};
    const float* weights = nullptr;
    double* values = nullptr;
    row_span<double> gradients{}; ///< May be null.
};

/// What one plain pass through a network or graph tells of its volume. Copies share the weights,
/// and take their own scratch space when first used. A point's result depends on that point alone.
struct slope_kernel {
    Index dimension;
    std::vector<feature_block> blocks;
    double volume_cost; ///< In multiply-adds.
    std::function<void(const slope_query&)> run;
};

} // namespace jeffreys::detail
