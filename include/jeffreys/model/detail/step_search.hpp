#pragma once

// The step of a central difference along one coordinate, found by trial.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/model/user_function.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys::detail {

/// A step h adds h^2 of truncation to accuracy / h of noise, and this one balances them.
inline double usual_step(const function_options& options) {
    return std::cbrt(options.accuracy) * options.scale;
}

/// The relative error of a central difference with that step.
inline double usual_error(const function_options& options) {
    return std::pow(options.accuracy, 2.0 / 3);
}

struct tried_step {
    double size = 0;
    double slope = 0;        // the length of the Jacobian's column
    double error = infinity; // of that column, relative to it
};

template <decoder Decoder>
struct step_search {
    const Decoder& map;
    const vector& point;
    Index coordinate;
    const function_options& options;
    double rounding; // of the outputs at the point

    /// The usual step stays, unless another is ten times as good or the coordinate is so small
    /// that the usual one may pass over its whole range.
    tried_step best() const {
        const double size = std::abs(point[coordinate]);
        const tried_step usual = attempt(usual_step(options));
        const bool plausible = size == 0 || usual.size <= 0.01 * size;
        if (plausible && usual.error <= 100 * usual_error(options)) {
            return usual;
        }
        const double to_beat = plausible ? usual.error / 10 : infinity;
        const double top = std::max(0.01 * std::max(size, options.scale), usual.size);
        tried_step found = plausible && usual.error < 0.1 ? first_valley(usual.size, top) : usual;
        if (!plausible || !(found.error < to_beat)) {
            const double unit = size > 0 ? size : usual_error(options) * options.scale;
            found = first_valley(std::max(usual_error(options) * unit, 1e-60), top);
        }
        return found.error < to_beat ? found : usual;
    }

private:
    vector difference(double wanted) const {
        const double step = (point[coordinate] + wanted) - point[coordinate];
        const vector move = step * vector::Unit(point.size(), coordinate);
        return (output_or_nan(map, point + move) - output_or_nan(map, point - move)) / (2 * step);
    }

    /// Against a step 0.618 as long, since no small multiples of a rounding error have that ratio.
    tried_step attempt(double step) const {
        const vector column = difference(step);
        const double slope = column.norm();
        const double error = ((column - difference(0.618 * step)).norm() + rounding / step) / slope;
        return std::isfinite(error) ? tried_step{step, slope, error} : tried_step{step};
    }

    /// As steps grow, noise falls until the outputs bend. Past that, a trend may look smooth again.
    tried_step first_valley(double step, double top) const {
        tried_step least;
        while (step <= top && least.error > usual_error(options)) {
            const tried_step next = attempt(step);
            if (next.error < least.error) {
                least = next;
            } else if (least.error < 1e-3 && next.error > 100 * least.error) {
                break;
            }
            step *= 4;
        }
        return least;
    }
};

} // namespace jeffreys::detail
