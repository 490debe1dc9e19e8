#pragma once

#include <jeffreys/geometry/detail/boundary_limit.hpp>
#include <jeffreys/geometry/geodesic.hpp>
#include <jeffreys/geometry/reduce_model.hpp>

#include <boost/math/special_functions/gamma.hpp>

#include <algorithm>
#include <optional>
#include <utility>

namespace jeffreys::detail {

/// The chance that chi-squared with these degrees of freedom is larger.
inline double chance_of_more(double chi_squared, Index freedom) {
    return chi_squared < 1e9 ? boost::math::gamma_q(static_cast<double>(freedom) / 2,
                                                    std::max(chi_squared, 0.0) / 2)
                             : 0;
}

/// One step of the loop.
struct boundary_search {
    const submodel_fitter& fitter;
    const partial_model& from;
    double least_chi_squared; // of any model so far, so the best that is known of the full one
    const reduce_options& options;

    taken_limit judged(taken_limit limit) const {
        const double now = limit.step.chi_squared;
        const Index removed = fitter.full.input_size() - limit.step.parameters_left;
        limit.step.accepted =
            now < infinity && chance_of_more(now - from.chi_squared, 1) >= options.significance &&
            chance_of_more(now - least_chi_squared, removed) >= options.significance;
        return limit;
    }

    taken_limit end_of(const geodesic& path) const {
        const limit_taker taker(fitter, from, options.tolerance);
        const vector point = path.points.bottomRows(1).transpose();
        const vector velocity = path.velocities.bottomRows(1).transpose();
        if (path.end == geodesic_end::region_edge) {
            vector normal(point.size());
            Index lead = 0;
            from.region.next_wall(point, velocity, normal);
            normal.cwiseAbs().maxCoeff(&lead);
            return judged(taker.run_out(point, lead, velocity[lead] > 0 ? 1 : -1));
        }
        return judged(path.end == geodesic_end::degenerate_metric
                          ? taker.at_degeneracy(point, velocity)
                          : taker.onward(point, velocity));
    }

    /// The nearer end that keeps the fit, of the sloppiest direction that has one; or else the
    /// refused limit that fits best. Nothing if no direction has an end.
    std::optional<taken_limit> run() const {
        const auto map = fitter.decoder_of(from);
        const Index size = map.input_size();
        const matrix jacobian = jacobian_or_nan(map, from.fit);
        if (!jacobian.allFinite()) {
            return std::nullopt;
        }
        const double floor = error_floor(map, jacobian);
        matrix axes(jacobian.rows() + size, size); // the ridge gives flat directions a vector too
        axes << jacobian, floor * matrix::Identity(size, size);
        axes = tangent_frame(axes).scaled_eigenparameters();
        const double thinnest = axes.row(size - 1).norm();
        if (thinnest < 10 * floor) { // no geodesic can start
            return judged(limit_taker(fitter, from, options.tolerance)
                              .at_degeneracy(from.fit, axes.row(size - 1).transpose()));
        }

        std::optional<taken_limit> best;
        geodesic_options plan{.length = 100 + 10 * fitter.data.norm(),
                              .tolerance = 1e-4,
                              .degeneracy = std::max(1e-3, floor / thinnest),
                              .max_steps = 200};
        for (Index i = size - 1; i >= std::max<Index>(size - options.directions, 0); --i) {
            vector direction = axes.row(i);
            vector normal(size);
            if (from.region.next_wall(from.fit, -direction, normal) <
                from.region.next_wall(from.fit, direction, normal)) {
                direction = -direction; // the end that is likely to be nearer cuts the other short
            }
            for (const double sign : {1, -1}) {
                const geodesic path =
                    trace_geodesic(map, from.region, from.fit, sign * direction, plan);
                if (path.end == geodesic_end::full_length) {
                    continue;
                }
                taken_limit limit = end_of(path);
                plan.length = limit.step.accepted ? path.length() : plan.length;
                if (!best || limit.step.accepted ||
                    (!best->step.accepted && limit.step.chi_squared < best->step.chi_squared)) {
                    best = std::move(limit);
                }
            }
            if (best && best->step.accepted) {
                break;
            }
        }
        return best;
    }
};

inline void check_reduction(const any_decoder& map, const vector& data, const partial_model& start,
                            const reduce_options& options) {
    require_inputs(map, start.fit.size());
    require_inputs(map, start.region.dimension());
    require(data.size() == map.output_size() && data.allFinite(), "the data must be ",
            map.output_size(), " finite numbers, one for each output; there are ", data.size());
    require(start.region(start.fit) == 0, "the start (", start.fit.transpose(), ") is outside ",
            start.region.description(), "; give one inside it");
    require(map.smooth(), "a reduction follows geodesics, which need a metric without jumps, and "
                          "this decoder has kinks");
    require(options.significance >= 0 && options.significance < 1, "the significance is ",
            options.significance, "; give 0 or more, and under 1");
    require(options.fewest_parameters > 0 && options.directions > 0 && options.tolerance > 0,
            "a reduction's fewest_parameters, directions and tolerance must be positive");
}

inline void warn_of_fits(reduction_table& table, bool converged, double least_chi_squared) {
    const Index freedom = table.observations - std::ssize(table.parameter_names);
    if (freedom > 0 && chance_of_more(least_chi_squared, freedom) < 1e-3) {
        table.warnings.push_back(sentence(
            "the full model does not fit: chi-squared is ", least_chi_squared, " for ", freedom,
            " degrees of freedom. Give the data in units of their noise, or try another start"));
    }
    if (table.full_chi_squared > least_chi_squared + 1) {
        table.warnings.emplace_back("a reduced model fits better than the full one, whose fit was "
                                    "a local minimum; start again from that step's fit");
    }
    if (!converged) {
        table.warnings.emplace_back("a fit did not converge, so a chi-squared may be too high");
    }
}

JEFFREYS_INLINE partial_model reduce_erased(const any_decoder& map, const vector& data,
                                            partial_model start, const reduce_options& options,
                                            reduction_table& table) {
    check_reduction(map, data, start, options);
    const submodel_fitter fitter{map, data};
    partial_model model = fitter.refit(std::move(start));
    require(model.chi_squared < infinity, "the model fails at the start (", model.fit.transpose(),
            "); give another");
    table = {model.rules.names(), model.fit, model.chi_squared, data.size(), {}, {}, {}};
    table.stopped_by = "It stopped at the fewest parameters allowed.";
    double least = model.chi_squared;
    bool converged = model.converged;
    while (model.fit.size() > options.fewest_parameters) {
        std::optional<taken_limit> limit = boundary_search{fitter, model, least, options}.run();
        if (!limit || limit->step.chi_squared == infinity) {
            table.stopped_by = "It stopped because it found no boundary at which the model works.";
            break;
        }
        table.steps.push_back(limit->step);
        converged = converged && limit->model.converged;
        if (options.observer) {
            options.observer(limit->step);
        }
        if (!limit->step.accepted) {
            table.stopped_by = "It stopped because each limit that it tried spoils the fit.";
            break;
        }
        model = std::move(limit->model);
        least = std::min(least, model.chi_squared);
    }
    warn_of_fits(table, converged, least);
    return model;
}

} // namespace jeffreys::detail
