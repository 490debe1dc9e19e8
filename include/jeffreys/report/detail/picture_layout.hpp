#pragma once

// How outputs are drawn as pictures.

#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/region_json.hpp>

#include <cmath>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// The side of a square image of at least 8 by 8 with this many pixels, or 0.
inline Index image_side(Index pixels) {
    const Index side = std::lround(std::sqrt(static_cast<double>(pixels)));
    return side >= 8 && side * side == pixels ? side : 0;
}

/// The values of black and white: the first usual pair that the outputs nearly keep to, and fill a
/// fair part of, or else their own range.
inline std::pair<double, double> black_and_white(double lowest, double highest) {
    for (const auto& [black, white] : {std::pair(0.0, 1.0), {-1.0, 1.0}, {0.0, 255.0}}) {
        const double span = white - black;
        if (lowest >= black - span / 50 && highest <= white + span / 50 &&
            highest - lowest >= span / 8) {
            return {black, white};
        }
    }
    return {lowest, highest};
}

/// Null unless outputs of this shape are grey or colour pictures. `examples` has some, one a row.
inline json describe_picture(std::vector<Index> shape, const matrix& examples) {
    const bool has_channels = shape.size() > 3; // beside the batch, the height and the width
    std::erase(shape, 1);
    if (shape.size() == 1) {
        shape.assign(2, image_side(shape[0]));
    }
    const auto is_colour = [&](Index channels) { // with or without opacity
        return shape.size() == 3 && (channels == 3 || (channels == 4 && shape[1] > 4));
    };
    const bool grey = shape.size() == 2 && std::min(shape[0], shape[1]) >= (has_channels ? 2 : 8);
    if (shape.empty() || examples.size() == 0 ||
        !(grey || is_colour(shape.front()) || is_colour(shape.back()))) {
        return nullptr;
    }
    const bool planes = !grey && is_colour(shape.front()) && (shape[0] == 3 || shape[2] != 3);
    const auto [black, white] = black_and_white(examples.minCoeff(), examples.maxCoeff());
    return {{"height", shape[planes ? 1 : 0]},
            {"width", shape[planes ? 2 : 1]},
            {"channels", grey ? 1 : shape[planes ? 0 : 2]},
            {"channels_first", planes},
            {"black", black},
            {"white", white}};
}

} // namespace jeffreys::detail
