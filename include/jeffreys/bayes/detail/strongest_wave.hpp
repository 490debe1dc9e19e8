#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/types.hpp>

#include <cmath>
#include <numbers>

namespace jeffreys::detail {

/// sin(2 pi (x - crossing) / period)
struct wave {
    double period = infinity;
    double crossing = 0;
    double periods = 0; ///< Across the input.
};

/// The peak of the periodogram, from one period across an input that varies up to `most`. The grid
/// is fine enough that the phase is off by a tenth of a radian at most at the ends.
inline wave strongest_wave(const vector& input, const vector& values, Index most) {
    constexpr Index grid = 16;
    const double low = input.minCoeff();
    const double range = input.maxCoeff() - low;
    wave strongest;
    double height = 0;
    for (Index i = grid; i <= grid * most; ++i) {
        interruption_point();
        const double periods = static_cast<double>(i) / grid;
        const double rate = 2 * std::numbers::pi * periods / range;
        const vector angles = rate * (input.array() - low);
        const double sine = values.dot(angles.array().sin().matrix());
        const double cosine = values.dot(angles.array().cos().matrix());
        if (const double found = std::hypot(sine, cosine); found > height) {
            height = found;
            strongest = {range / periods, low - std::atan2(cosine, sine) / rate, periods};
        }
    }
    return strongest;
}

} // namespace jeffreys::detail
