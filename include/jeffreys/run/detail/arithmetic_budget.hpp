#pragma once

// A graph can cost a thousand times what a dense network does, so the default size of its jobs is
// capped. The caps count multiply-adds and never time, so a command does the same work everywhere.

#include <jeffreys/run/detail/known_model.hpp>

#include <algorithm>

namespace jeffreys::detail {

inline constexpr double sampling_budget = 6e12;
inline constexpr double guided_budget =
    3e14; // seldom spent, since such a run stops when it is done
inline constexpr double report_budget = 6e11;
inline constexpr double task_budget = 1e9; // between two looks at signals

/// A pass in double counts as this many in float.
inline constexpr double double_pass = 3;

/// How many pieces of work of this cost fit in a budget, within limits. All do if they are free.
inline Index affordable(double budget, double cost, Index least, Index most) {
    const bool all = cost * static_cast<double>(most) <= budget;
    return all ? most : std::max(std::min(least, most), static_cast<Index>(budget / cost));
}

/// In multiply-adds; 0 for a decoder that is no graph.
inline double output_cost(const any_decoder& map) {
    const auto* steps = map.target<graph>();
    return steps != nullptr ? passes_of(*steps).facts.multiply_adds : 0;
}

/// How many of a graph's Jacobians take a moment, and at least 1; 0 for any other decoder.
inline Index cheap_jacobians(const any_decoder& map) {
    const double passes = double_pass * static_cast<double>(map.input_size() + 1);
    const double cost = output_cost(map);
    return cost > 0 ? affordable(4 * task_budget, passes * (cost + 2e4), 1, 100'000) : 0;
}

struct decoder_cost {
    /// `sampled` is what `with_volume` makes of `map`.
    decoder_cost(const any_decoder& map, const any_decoder& sampled, double exponent)
        : output(output_cost(map)),
          jacobian(double_pass * output * static_cast<double>(map.input_size() + 1)) {
        if (output > 0 && exponent != 0) { // only a graph's own kernel has a gradient
            volume = sampled.volume_kernel().differentiable() ? jacobian / double_pass : jacobian;
        }
    }

    double output;
    double jacobian;
    double volume = 0;
};

} // namespace jeffreys::detail
