#pragma once

#include <jeffreys/io/detail/region_json.hpp>
#include <jeffreys/run/detail/folds_json.hpp>
#include <jeffreys/run/detail/verdict_json.hpp>
#include <jeffreys/run/run_summary.hpp>

namespace jeffreys::detail {

inline json model_json(const model_record& model) {
    if (model.fingerprint.empty()) {
        return nullptr;
    }
    json out{{"file", model.file.empty() ? json() : json(model.file)},
             {"fingerprint", model.fingerprint}};
    if (!model.input.empty()) {
        out["input"] = model.input;
        out["output"] = model.output;
        out["fixed"] = json::object();
        for (const auto& [name, values] : model.fixed) {
            out["fixed"][name] = json_list(values);
        }
    }
    return out;
}

JEFFREYS_INLINE run_summary with_json(const sample_summary& found) {
    json out;
    const auto put_number = [&](const std::string& key, double value) {
        out[key] = std::isnan(value) ? json() : json(value);
    };
    const auto put_estimate = [&](const std::string& key, const estimate& measured) {
        put_number(key, measured.value);
        put_number(key + "_error", measured.error);
    };
    const auto put_list = [&](const char* key, const vector& values) {
        out[key] = values.size() > 0 ? json_list(values) : json();
    };
    const auto put_evidence = [&](const char* name, const sample_summary::evidence& one) {
        out["log_evidence"][name] =
            one.reason.empty()
                ? json{{"value", one.log_value.value}, {"error", one.log_value.error}}
                : json{{"value", nullptr}, {"error", nullptr}, {"reason", one.reason}};
    };
    out["format_version"] = summary_version;
    put_verdict(out, found.verdict);
    out["stop_reason"] = to_string(found.stopped_by);
    out["warnings"] = found.warnings;
    out["move"] = found.move;
    out["ladder"] = found.ladder;
    out["seed"] = found.seed;
    out["parameter_names"] = found.parameter_names;
    out["blob_names"] = found.blob_names;
    out["region"] = found.region ? region_to_json(*found.region)
                    : found.region_description.empty()
                        ? json()
                        : json{{"kind", "custom"}, {"description", found.region_description}};
    for (const auto& [key, count] : {std::pair("walkers", found.walkers),
                                     {"temperatures", found.betas.size()},
                                     {"warmup", found.plan.warmup},
                                     {"steps", found.plan.steps},
                                     {"thin", found.plan.thin},
                                     {"evaluations", found.evaluations},
                                     {"failures", found.failures},
                                     {"divergences", found.divergences},
                                     {"round_trips", found.round_trips}}) {
        out[key] = count;
    }
    out["seconds"] = found.seconds;
    out["swap_rates"] = json_list(found.swap_rates);
    put_list("betas", found.betas);
    put_list("acceptance", found.acceptance);
    put_list("autocorrelation_times", found.autocorrelation_times);
    out["log_evidence"] = nullptr;
    if (found.stepping_stones && found.thermodynamic) {
        put_evidence("stepping_stones", *found.stepping_stones);
        put_evidence("thermodynamic", *found.thermodynamic);
    }
    if (const auto& seen = found.resolution) {
        out["resolution"] = {{"resolved", seen->resolved},
                             {"directions", seen->directions},
                             {"statement", seen->statement()},
                             {"warning", seen->warning()}};
    }
    if (const auto& count = found.models) {
        out["distinguishable_models"] = {{"log_count", count->log_count.value},
                                         {"log_count_error", count->log_count.error},
                                         {"warning", count->warning}};
    }
    put_list("widths", found.widths);
    put_list("width_errors", found.width_errors);
    put_estimate("width_ratio", found.width_ratio);
    put_estimate("mean_log_volume", found.mean_log_volume);
    put_number("noise_floor_share", found.noise_floor_share);
    if (!std::isnan(found.radius_ratio)) {
        out["radius_ratio"] = found.radius_ratio;
    }
    if (!std::isnan(found.log_total_volume.value)) {
        put_estimate("log_total_volume", found.log_total_volume);
    }
    out["shape"] = out["overlap_share"] = nullptr;
    if (found.shape) {
        out["shape"] = found.shape->sentence;
        out["shape_kind"] = to_string(found.shape->kind);
        put_number("variance_outside", found.shape->variance_outside);
        put_estimate("detour", found.shape->detour);
    }
    if (found.folds) {
        out.update(folds_json(*found.folds, found.log_total_volume));
    }
    if (found.volume) {
        out["rank"] = found.volume->rank.value_or(std::ssize(found.parameter_names));
        out["exponent"] = found.volume->exponent;
        out["noise"] = to_string(found.volume->noise);
        out["model"] = model_json(found.model);
    }
    return {found.verdict, found.stopped_by, std::move(out)};
}

} // namespace jeffreys::detail
