#pragma once

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/geodesic.hpp>
#include <jeffreys/model/fit_code.hpp>
#include <jeffreys/model/function_decoders.hpp>

#include <algorithm>
#include <cmath>
#include <optional>

namespace jeffreys {

/// A geodesic from one point to another, whose length() is their distance along it. It is found by
/// shooting at a target that moves along the straight line in parameters, so it need not be the
/// shortest, and it heeds no region. Empty when the shots fail, as when a boundary is in the way.
template <curved_decoder Decoder>
std::optional<geodesic> geodesic_between(const Decoder& map, const vector_view& from,
                                         const vector_view& to,
                                         const geodesic_options& options = {}) {
    detail::require_inputs(map, to.size());
    const detail::tangent_frame frame = detail::starting_frame(map, from);
    const Index size = map.input_size();
    const box everywhere = unbounded(size);
    const vector line = to - from;
    detail::require(line.allFinite(), "the ends of a geodesic must be finite");
    if (line.isZero(0)) {
        return geodesic{vector::Zero(1), from.transpose(), matrix::Zero(1, size)};
    }

    const auto shoot = [&](const vector& velocity) {
        geodesic_options shot = options;
        shot.length = frame.whiten(velocity).norm();
        return trace_geodesic(map, everywhere, from, velocity, shot);
    };
    const auto land = [&](const vector& velocity, vector& point) {
        if (const geodesic path = shoot(velocity); path.end == geodesic_end::full_length) {
            point = path.points.bottomRows(1).transpose() - from;
        }
    };
    const finite_difference_decoder landing(size, size, land,
                                            {.accuracy = options.tolerance, .scale = line.norm()});

    const double allowed_miss = 100 * options.tolerance * (1 + line.norm());
    vector aim = line; // the velocity for each unit of the line
    for (double reached = 0, stride = 1; stride > 1e-3;) {
        const double share = std::min(reached + stride, 1.0);
        stride /= 2;
        if (!landing.output(share * aim).allFinite()) {
            continue;
        }
        const code_fit fit = fit_code(landing, share * line, share * aim, everywhere,
                                      {.max_iterations = 20,
                                       .tolerance = 1e-3,
                                       .good_enough = std::pow(allowed_miss / 100, 2)});
        if (std::sqrt(fit.squared_error) <= allowed_miss) {
            if (share == 1) {
                return shoot(fit.code);
            }
            aim = fit.code / share;
            reached = share;
            stride *= 3;
        }
    }
    return std::nullopt;
}

} // namespace jeffreys
