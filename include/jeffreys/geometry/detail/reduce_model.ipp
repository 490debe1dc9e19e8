#pragma once

#include <jeffreys/geometry/detail/boundary_search.hpp>
#include <jeffreys/geometry/reduce_model.hpp>

#include <algorithm>
#include <optional>
#include <utility>

namespace jeffreys::detail {

inline void check_reduction(const any_decoder& map, const vector& data, const partial_model& start,
                            const reduce_options& options) {
    require_inputs(map, start.fit.size());
    require_inputs(map, start.region.dimension());
    require(data.size() == map.output_size(), "the data must be ", map.output_size(),
            " finite numbers, one for each output; there are ", data.size());
    for (Index i = 0; i < data.size(); ++i) {
        require(std::isfinite(data[i]), "measurement ", i, " is ", data[i],
                "; leave it out of the data and of the model's outputs");
    }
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
    if (freedom > 0 && least_chi_squared > critical_chi_squared(1e-3, freedom)) {
        table.warnings.push_back(sentence(
            "the full model does not fit: chi-squared is ", least_chi_squared, " for ", freedom,
            " degrees of freedom. Give the data in units of their noise, or try another start"));
    }
    if (freedom > 0 && table.full_chi_squared > 1e-3 && // or else the data have no noise at all
        table.full_chi_squared < critical_chi_squared(1 - 1e-4, freedom)) {
        table.warnings.push_back(sentence("the full model fits too well: chi-squared is ",
                                          table.full_chi_squared, " for ", freedom,
                                          " degrees of freedom. Give the data in units of their "
                                          "noise, and not too large a noise"));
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
    try {
        map.output(start.fit);
    } catch (const std::exception& failure) {
        rethrow_unless_model_failed(failure);
        refuse("the model fails at the start (", start.fit.transpose(), "): ", failure.what());
    }
    const submodel_fitter fitter{map, data};
    partial_model model = fitter.refit(std::move(start));
    require(model.chi_squared < infinity, "the model fails at the start (", model.fit.transpose(),
            "); give another");
    table = {model.rules.names(), model.fit, model.chi_squared, data.size(), {}, {}, {}};
    table.stopped_by = "It stopped at the fewest parameters allowed.";
    double least = model.chi_squared;
    bool converged = model.converged;
    while (model.fit.size() > options.fewest_parameters) {
        std::optional<taken_limit> limit = boundary_search(fitter, model, least, options).run();
        if (!limit) {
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
