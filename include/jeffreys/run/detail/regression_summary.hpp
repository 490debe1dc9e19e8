#pragma once

// The summary.json of a regression. A number that does not exist is NaN here, and null in the file.

#include <jeffreys/io/detail/region_json.hpp>
#include <jeffreys/run/detail/regression_data.hpp>
#include <jeffreys/run/detail/regression_overview.hpp>
#include <jeffreys/run/detail/verdict_json.hpp>
#include <jeffreys/run/regression_settings.hpp>

#include <bit>
#include <cstdint>
#include <iomanip>
#include <string>

namespace jeffreys::detail {

inline std::string hash_of(const regression_data& data) {
    std::uint64_t hash = 0;
    for (const matrix* part :
         {&data.inputs, &data.targets, &data.test_inputs, &data.test_targets}) {
        for (Index i = 0; i < part->size(); ++i) {
            hash = std::rotl(hash ^ std::bit_cast<std::uint64_t>(part->data()[i]), 23) *
                   0x9e3779b97f4a7c15U;
        }
    }
    return text(std::setbase(16), hash);
}

/// All that decides the result, and so may not change at a resume.
template <regression_model Model>
json regression_settings(const regression_job& job, const Model& model,
                         const regression_data& data) {
    const regression_options& options = job.options;
    json out;
    if constexpr (std::same_as<Model, finite_model>) {
        out["hidden"] = model.hidden;
    } else {
        out["hidden"] = "inf";
        out["optimise_above"] = model.optimise_above;
    }
    for (const auto& [key, count] :
         {std::pair("train_rows", data.inputs.rows()),
          {"test_rows", data.test_inputs.rows()},
          {"targets", job.targets},
          {"depth", job.depth},
          {"walkers", options.walkers},
          {"warmup", options.warmup},
          {"min_steps", options.steps},
          {"max_steps", options.max_steps},
          {"max_leaps", options.max_leaps.value_or(posterior_sample<Model>::default_leaps)}}) {
        out[key] = count;
    }
    out["data_hash"] = hash_of(data);
    out["activation"] = job.activation;
    out["ard"] = job.ard;
    out["noise"] = job.noise;
    out["noise_degrees_of_freedom"] = posterior_sample<Model>::noise_freedom(model);
    out["seed"] = options.seed;
    out["target_acceptance"] = options.target_acceptance;
    out["standardise"] = options.standardise;
    out["criteria"] = criteria_json(options.criteria);
    return out;
}

/// Adds the results to the settings.
template <regression_model Model>
json regression_json(json out, const regression<Model>& fit, const predictions& predicted,
                     const regression_data& data) {
    const regression_record& record = fit.record();
    out["format_version"] = 1;
    put_verdict(out, record.convergence);
    out["notes"] = record.notes;
    out["min_ess"] = record.optimised ? not_a_number : record.convergence.min_ess;
    out["max_rhat"] = record.optimised ? not_a_number : record.convergence.max_rhat;
    out["scales"] = record.optimised ? "optimised" : "sampled";
    out["steps"] = record.steps;
    out["evaluations"] = record.evaluations;
    out["divergences"] = record.divergences;
    out["input_names"] = data.input_names;
    out["target_names"] = data.target_names;
    out["noise_scales"] = quantiles_at(fit.noise_scales(), 0.5);
    if (data.test_targets.rows() > 0) {
        out["test_mse"] = (predicted.mean - data.test_targets).squaredNorm() /
                          static_cast<double>(predicted.mean.rows());
        out["test_log_prob"] = predicted.log_prob.mean();
    }
    if (out["ard"].get<bool>()) {
        out["relevance"] = quantiles_at(fit.input_scales(), 0.5);
        out["relevance_low"] = quantiles_at(fit.input_scales(), 0.1);
        out["relevance_high"] = quantiles_at(fit.input_scales(), 0.9);
    }
    return out;
}

inline regression_summary regression_summary_of(const json& stored) {
    const auto number = [&](const char* key, double otherwise) {
        return stored.contains(key) && stored[key].is_number() ? stored[key].get<double>()
                                                               : otherwise;
    };
    const auto words = [&](const char* key) {
        return stored.value(key, std::vector<std::string>());
    };
    const auto numbers = [&](const char* key) {
        const vector list = vector_from_json(stored.value(key, json::array()));
        return std::vector<double>(list.begin(), list.end());
    };
    return {.verdict = verdict_from_json(stored),
            .input_names = words("input_names"),
            .target_names = words("target_names"),
            .relevance = numbers("relevance"),
            .noise_scales = numbers("noise_scales"),
            .test_mse = number("test_mse", not_a_number),
            .test_log_prob = number("test_log_prob", not_a_number),
            .notes = words("notes"),
            .optimised = stored.value("scales", "") == "optimised"};
}

} // namespace jeffreys::detail
