#pragma once

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/reduce_model.hpp>
#include <jeffreys/model/fit_code.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace jeffreys::detail {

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

/// Fits the submodels of one decoder to its data.
struct submodel_fitter {
    const any_decoder& full;
    const vector& data;

    reparametrised<any_decoder> decoder_of(const partial_model& model) const {
        return {full, model.rules};
    }

    /// Infinite where the model fails.
    double chi_squared(const partial_model& model, const vector& point) const {
        const double sum = (output_or_nan(decoder_of(model), point) - data).squaredNorm();
        return std::isnan(sum) ? infinity : sum;
    }

    partial_model refit(partial_model model) const {
        constexpr Index iterations = 30;
        model.chi_squared = chi_squared(model, model.fit);
        model.converged = false;
        // Into a fold the steps shrink without end, so a round that gains next to nothing ends it.
        for (int round = 0; round < 25 && !model.converged && model.chi_squared < infinity;
             ++round) {
            const code_fit found = fit_code(decoder_of(model), data, model.fit, model.region,
                                            {.max_iterations = iterations, .good_enough = 1e-20});
            model.fit = clamped(model.region, found.code);
            model.converged = found.converged || (found.iterations == iterations &&
                                                  found.squared_error > model.chi_squared - 1e-4);
            model.chi_squared = found.squared_error;
        }
        return model;
    }

    /// The best fit near `point` with parameter k as it is there.
    partial_model hold(const partial_model& model, const vector& point, Index k) const {
        parameter_map rules = model.rules;
        rules.fix(k, point[k]);
        return refit(
            {std::move(rules),
             {without_entry(model.region.lower(), k), without_entry(model.region.upper(), k)},
             without_entry(point, k)});
    }

    /// The same with parameter k equal to an earlier one. Their ranges must overlap.
    partial_model tie(const partial_model& model, vector point, Index k, Index leader) const {
        parameter_map rules = model.rules;
        rules.tie(k, leader);
        vector lower = model.region.lower();
        vector upper = model.region.upper();
        lower[leader] = std::max(lower[leader], lower[k]);
        upper[leader] = std::min(upper[leader], upper[k]);
        point[leader] = (point[leader] + point[k]) / 2;
        const box area(without_entry(lower, k), without_entry(upper, k));
        return refit({std::move(rules), area, clamped(area, without_entry(point, k))});
    }
};

} // namespace jeffreys::detail
