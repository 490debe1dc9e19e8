#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/detail/geodesic_equation.hpp>
#include <jeffreys/geometry/geodesic_path.hpp>
#include <jeffreys/model/decode.hpp>

#include <boost/numeric/odeint/stepper/controlled_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_cash_karp54.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace jeffreys {

namespace detail {

/// The frame at a point from which geodesics may start.
template <curved_decoder Decoder>
tangent_frame starting_frame(const Decoder& map, const vector_view& point) {
    require_inputs(map, point.size());
    require(has_smooth_metric(map), "geodesics need a metric without jumps, and this decoder has "
                                    "kinks, such as a ReLU's; use slices");
    tangent_frame frame(map.linearize(point).jacobian);
    const vector singular_values = frame.scaled_eigenparameters().rowwise().norm();
    require(
        singular_values.allFinite() && singular_values.minCoeff() > 1e-15 * singular_values[0],
        "the metric is degenerate or not finite where the geodesic starts; start further inside");
    return frame;
}

inline geodesic make_path(const std::vector<double>& rows, Index dimension, geodesic_end end) {
    const Index columns = 2 * dimension + 1;
    const auto table = matrix::Map(rows.data(), std::ssize(rows) / columns, columns);
    return {table.col(0), table.middleCols(1, dimension), table.rightCols(dimension), end};
}

} // namespace detail

/// Follows the geodesic that leaves `start` along `direction`, whose size does not matter.
template <curved_decoder Decoder, region Region>
geodesic trace_geodesic(const Decoder& map, const Region& area, const vector_view& start,
                        const vector_view& direction, const geodesic_options& options = {}) {
    namespace odeint = boost::numeric::odeint;
    using state = std::vector<double>;
    using stepper = odeint::controlled_runge_kutta<odeint::runge_kutta_cash_karp54<state>>;
    const Index size = map.input_size();
    detail::require_inputs(map, direction.size());
    detail::require_inputs(map, area.dimension());
    detail::require(
        options.length >= 0 && options.tolerance > 0 && options.degeneracy < 1,
        "a geodesic needs a length of 0 or more, a positive tolerance and a degeneracy below 1");
    const double speed = detail::starting_frame(map, start).whiten(direction).norm();
    detail::require(
        speed > 0 && speed < infinity && area(start) > -infinity,
        "a geodesic needs a start inside the region, and a finite direction that is not 0");

    const detail::geodesic_equation<Decoder> equation{map};
    stepper integrator(typename stepper::error_checker_type(options.tolerance, options.tolerance));
    state now(static_cast<std::size_t>(2 * size));
    state rate = now;
    state next = now;
    auto point = vector::Map(now.data(), size);
    auto velocity = vector::Map(now.data() + size, size);
    point = start;
    velocity = direction / speed;
    std::vector<double> rows;
    vector normal(size);
    double length = 0;
    double step = 1e-3 / velocity.norm();
    double stoutest = 0;

    // Takes one step that ends inside the region, or says why it cannot.
    const auto advance = [&](double limit) {
        auto obstacle = geodesic_end::degenerate_metric; // only a singularity needs endless steps
        for (step = std::min(step, limit); step > 1e-15 * length && step > 1e-200;) {
            double reached = length;
            double suggested = step;
            try {
                if (integrator.try_step(equation, now, rate, reached, next, suggested) !=
                    odeint::success) {
                    step = suggested;
                    continue;
                }
                if (area(vector::Map(next.data(), size)) > -infinity) {
                    std::ranges::copy(next, now.begin());
                    length = reached;
                    step = suggested;
                    return geodesic_end::full_length;
                }
                obstacle = geodesic_end::region_edge;
            } catch (const detail::geodesic_failure&) {
                obstacle = geodesic_end::model_failure;
            }
            step /= 2;
        }
        return obstacle;
    };
    // Returns full_length while nothing is in the way.
    const auto look_and_advance = [&] {
        try {
            const double thinnest =
                equation(now, rate, length).scaled_eigenparameters().bottomRows(1).norm();
            stoutest = std::max(stoutest, thinnest);
            if (thinnest < options.degeneracy * stoutest) {
                return geodesic_end::degenerate_metric;
            }
        } catch (const detail::geodesic_failure&) {
            return geodesic_end::model_failure;
        }
        const double to_wall = area.next_wall(point, velocity, normal);
        if (to_wall * velocity.norm() <= options.tolerance * (1 + point.norm())) {
            return geodesic_end::region_edge;
        }
        return advance(std::min(options.length - length, 0.99 * to_wall));
    };
    for (Index steps = 0;; ++steps) {
        rows.push_back(length);
        rows.insert(rows.end(), now.begin(), now.end());
        if (length >= (1 - 1e-14) * options.length) {
            return detail::make_path(rows, size, geodesic_end::full_length);
        }
        const auto end = steps < options.max_steps ? look_and_advance() : geodesic_end::step_limit;
        if (end != geodesic_end::full_length) {
            return detail::make_path(rows, size, end);
        }
    }
}

} // namespace jeffreys
