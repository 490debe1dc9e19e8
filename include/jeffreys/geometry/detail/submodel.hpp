#pragma once

// A model with some of its limits taken, and points in its box.

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/detail/limit_words.hpp>
#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/model/parameters.hpp>

#include <algorithm>
#include <cmath>
#include <exception>

namespace jeffreys::detail {

using submodel = reparametrised<any_decoder>;

inline vector without_entry(const vector& values, Index k) {
    vector rest(values.size() - 1);
    rest << values.head(k), values.tail(rest.size() - k);
    return rest;
}

inline vector with_entry(const vector& rest, Index k, double value) {
    vector values(rest.size() + 1);
    values << rest.head(k), value, rest.tail(rest.size() - k);
    return values;
}

inline vector clamped(const box& area, const vector& point) {
    return point.cwiseMax(area.lower()).cwiseMin(area.upper());
}

/// The bound that coordinate k meets as it moves with this sign.
inline double wall_of(const box& area, Index k, double sign) {
    return sign > 0 ? area.upper()[k] : area.lower()[k];
}

inline bool is_on_wall(const box& area, const vector& point, Index k, double sign) {
    return std::abs(wall_of(area, k, sign) - point[k]) <= 1e-6 * (1 + std::abs(point[k]));
}

/// All NaN where the model fails.
inline matrix jacobian_or_nan(const submodel& map, const vector& point) {
    interruption_point();
    try {
        return map.linearize(point).jacobian;
    } catch (const std::exception& failure) {
        rethrow_unless_model_failed(failure);
        return matrix::Constant(map.output_size(), point.size(), not_a_number);
    }
}

inline double accuracy_of(const submodel& map) { return std::max(map.jacobian_accuracy(), 1e-12); }

/// A singular value under this may be the Jacobian's error.
inline double error_floor(const submodel& map, const matrix& jacobian) {
    return accuracy_of(map) * jacobian.norm() + 1e-100;
}

/// A fair step in each parameter: 1 in a logarithm, and in any other, half its size if that is
/// more.
inline vector natural_steps(const submodel& map, const vector& point) {
    vector steps = (point.cwiseAbs() / 2).cwiseMax(1);
    for (Index i = 0; i < steps.size(); ++i) {
        steps[i] = log_prefix(map.parameter_names().begin()[i]).empty() ? steps[i] : 1;
    }
    return steps;
}

} // namespace jeffreys::detail
