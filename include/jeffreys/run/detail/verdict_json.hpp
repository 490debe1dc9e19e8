#pragma once

#include <jeffreys/io/detail/region_json.hpp>
#include <jeffreys/statistics/verdict.hpp>

#include <string>
#include <vector>

namespace jeffreys::detail {

inline json criteria_json(const convergence_criteria& criteria) {
    return {{"max_rhat", criteria.max_rhat},
            {"min_ess", criteria.min_ess},
            {"min_times", criteria.min_times}};
}

/// The verdict's keys of a summary.json.
inline void put_verdict(json& out, const verdict& found) {
    out["converged"] = found.converged;
    out["reasons"] = found.reasons;
    out["verdict_notes"] = found.notes;
    out["min_ess"] = found.min_ess;
    out["max_rhat"] = found.max_rhat;
    out["allowed_rhat"] = found.allowed_rhat;
    out["criteria"] = criteria_json(found.criteria);
}

/// A summary without criteria is of release 0.1.0, which held chains to laxer ones.
inline verdict verdict_from_json(const json& stored) {
    const auto number = [](const json& from, const char* key, double otherwise) {
        return from.contains(key) && from[key].is_number() ? from[key].get<double>() : otherwise;
    };
    const json limits = stored.value("criteria", criteria_json({1.05, 200, 50}));
    const convergence_criteria criteria{number(limits, "max_rhat", infinity), // null in JSON
                                        number(limits, "min_ess", 0),
                                        number(limits, "min_times", 0)};
    return {stored.value("converged", false),
            stored.value("reasons", std::vector<std::string>()),
            number(stored, "min_ess", 0),
            number(stored, "max_rhat", infinity),
            number(stored, "allowed_rhat", criteria.max_rhat),
            criteria,
            stored.value("verdict_notes", std::vector<std::string>())};
}

} // namespace jeffreys::detail
