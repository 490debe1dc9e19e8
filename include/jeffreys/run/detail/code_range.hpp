#pragma once

// The codes that can occur, where they have passed a function such as a ReLU or a sigmoid.

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/run/detail/known_model.hpp>

#include <optional>
#include <variant>

namespace jeffreys::detail {

inline std::optional<box> range_of(const activation& function, Index dimension) {
    using enum activation::kind;
    const activation::kind type = function.type;
    if (type == sigmoid || type == tanh) {
        return box(dimension, type == tanh ? -1 : 0, 1);
    }
    if (can_die(function) || type == softplus || type == elu) {
        return box(dimension, type == elu ? -1 : 0, infinity);
    }
    return std::nullopt;
}

/// From the model's box, or its encoder's last function. Without either the codes must show it: a
/// hundred or more, of which none passes a bound of 0, 1 or -1, though some come close.
inline std::optional<box> code_range(const known_model& model) {
    const Index dimension = model.decoder.input_size();
    if (model.bounds) {
        return model.bounds;
    }
    if (const auto& encoder = model.encoder) {
        return range_of(encoder->layer(encoder->layer_count() - 1).function, dimension);
    }
    if (model.codes.rows() < 100) {
        return std::nullopt;
    }
    const double lowest = model.codes.minCoeff();
    const double highest = model.codes.maxCoeff();
    const bool under_one = highest <= 1 && highest > 0.95;
    if (lowest >= 0 && lowest < highest / 20) {
        return box(dimension, 0, under_one ? 1 : infinity);
    }
    return under_one && lowest >= -1 && lowest < -0.95 ? std::optional(box(dimension, -1, 1))
                                                       : std::nullopt;
}

/// For a region that was fitted to the model's codes.
inline any_region within_code_range(const any_region& area, const known_model& model) {
    const auto* oval = std::get_if<ellipsoid>(&area.held());
    const auto range = oval != nullptr && model.codes.size() > 0 ? code_range(model) : std::nullopt;
    return range && (*range)(oval->centre()) == 0 ? oval->cut_to(*range) : area;
}

} // namespace jeffreys::detail
