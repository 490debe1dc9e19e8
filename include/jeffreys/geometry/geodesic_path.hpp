#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace jeffreys {

struct geodesic_options {
    double length = 1e12;    ///< the furthest to go
    double tolerance = 1e-9; ///< of each step, absolute and relative
    /// The metric counts as degenerate once the Jacobian's smallest singular value has fallen to
    /// this share of the largest that it has been.
    double degeneracy = 1e-4;
    Index max_steps = 5000;
};

enum class geodesic_end {
    full_length,       ///< it went as far as was asked
    region_edge,       ///< it met a wall of the region
    degenerate_metric, ///< a boundary of the manifold, or a singularity of the coordinates
    model_failure,     ///< the decoder cannot be evaluated further on
    step_limit,
};

inline std::string to_string(geodesic_end end) {
    switch (end) {
    case geodesic_end::full_length:
        return "full length";
    case geodesic_end::region_edge:
        return "edge of the region";
    case geodesic_end::degenerate_metric:
        return "degenerate metric";
    case geodesic_end::model_failure:
        return "model failure";
    case geodesic_end::step_limit:
        break;
    }
    return "step limit";
}

/// A path at unit speed in the Fisher metric, with a row for each step of the integrator.
struct geodesic {
    vector lengths; ///< from the start
    matrix points;
    matrix velocities;
    geodesic_end end = geodesic_end::full_length;

    double length() const { return lengths[lengths.size() - 1]; }

    /// The point at this length, by cubic interpolation between steps.
    vector point_at(double distance) const {
        const Index after =
            std::upper_bound(lengths.begin(), lengths.end(), distance) - lengths.begin();
        if (after == 0 || after == lengths.size()) {
            return points.row(after == 0 ? 0 : after - 1).transpose();
        }
        const double step = lengths[after] - lengths[after - 1];
        const double t = (distance - lengths[after - 1]) / step;
        const double s = 1 - t;
        return (s * s *
                    ((1 + 2 * t) * points.row(after - 1) + t * step * velocities.row(after - 1)) +
                t * t * ((1 + 2 * s) * points.row(after) - s * step * velocities.row(after)))
            .transpose();
    }

    /// Where the metric degenerates, the parameters that move at a third or more of the top speed.
    std::vector<Index> runaway() const {
        std::vector<Index> fast;
        const vector speeds = velocities.bottomRows(1).cwiseAbs().transpose();
        for (Index i = 0; end == geodesic_end::degenerate_metric && i < speeds.size(); ++i) {
            if (3 * speeds[i] >= speeds.maxCoeff()) {
                fast.push_back(i);
            }
        }
        return fast;
    }

    /// Why it ended, such as "degenerate metric, as log_k2 rises".
    std::string describe_end(const std::vector<std::string>& names = {}) const {
        std::string words = to_string(end);
        const char* joint = ", as ";
        for (const Index i : runaway()) {
            words += detail::text(
                joint, i < std::ssize(names) ? names.begin()[i] : detail::text("parameter ", i),
                velocities(velocities.rows() - 1, i) > 0 ? " rises" : " falls");
            joint = " and ";
        }
        return words;
    }
};

} // namespace jeffreys
