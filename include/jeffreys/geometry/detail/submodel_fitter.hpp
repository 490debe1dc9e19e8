#pragma once

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/detail/newton_polish.hpp>
#include <jeffreys/geometry/detail/partial_model.hpp>
#include <jeffreys/model/fit_code.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace jeffreys::detail {

/// Fits the submodels of one decoder to its data.
struct submodel_fitter {
    const any_decoder& full;
    const vector& data;

    submodel decoder_of(const partial_model& model) const { return {full, model.rules}; }

    /// Infinite where the model fails.
    double chi_squared(const partial_model& model, const vector& point) const {
        const double sum = (output_or_nan(decoder_of(model), point) - data).squaredNorm();
        return std::isnan(sum) ? infinity : sum;
    }

    partial_model refit(partial_model model) const {
        model.chi_squared = chi_squared(model, model.fit);
        if (model.chi_squared < infinity) {
            const submodel map = decoder_of(model);
            const code_fit rough = fit_code(map, data, model.fit, model.region,
                                            {.max_iterations = 20, .tolerance = 1e-6});
            const code_fit found = newton_polish(map, data, model.region, rough);
            model.fit = clamped(model.region, found.code);
            model.chi_squared = found.squared_error;
            model.converged = found.converged;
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
