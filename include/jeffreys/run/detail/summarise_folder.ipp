#pragma once

#include <jeffreys/geometry/convergence.hpp>
#include <jeffreys/run/detail/folder_layout.hpp>
#include <jeffreys/run/detail/verdict_json.hpp>
#include <jeffreys/run/run_summary.hpp>
#include <jeffreys/run/stored_chain.hpp>
#include <jeffreys/run/summarise_folder.hpp>

#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace jeffreys {
namespace detail {

/// A summary without criteria was judged by laxer rules, so only its faults still count.
inline verdict stored_or(const json& stored, const std::function<verdict()>& judge) {
    if (stored.contains("criteria")) {
        return verdict_from_json(stored);
    }
    verdict found = judge();
    if (found.converged && stored.contains("reasons")) {
        for (const json& reason : stored.at("reasons")) {
            add_reason(found, reason.get<std::string>());
        }
    }
    return found;
}

inline chain_summary summarise_run(const std::filesystem::path& folder, const json& stored) {
    const stored_chain samples(folder);
    chain_summary out =
        tabulate(samples, stored.value("parameter_names", std::vector<std::string>()));
    out.verdict = stored_or(stored, [&] {
        const json area = stored.value("region", json());
        const bool unbounded_manifold = stored.value("widths", json()).is_array() &&
                                        area.is_object() && area.at("kind") == "box" &&
                                        region_from_json(area).log_volume() == infinity;
        return unbounded_manifold
                   ? judge_manifold({}, false, samples, {}, out.names, serial_executor{}, {})
                   : diagnose(samples, out.names);
    });
    if (stored.empty()) {
        out.verdict.notes.emplace_back(
            "the run has not ended, so this is the verdict of `diagnose` so far");
    }
    return out;
}

inline chain_summary summarise_regression(const std::filesystem::path& folder, const json& stored) {
    npy_array trace = read_npy(folder / "trace.npy");
    require(trace.shape.size() == 3 && trace.values.size() > 0, (folder / "trace.npy").string(),
            " is not steps by walkers by predictions; run the regression again");
    const point_set samples(std::move(trace.values), trace.shape[1]);
    chain_summary out = tabulate(samples, names_or_numbers({}, samples.dimension(), "prediction "));
    out.verdict = stored_or(stored, [&] { return diagnose(samples, out.names); });
    out.verdict.notes.emplace_back("the rows are the judged predictions, in standard units");
    return out;
}

} // namespace detail

JEFFREYS_INLINE chain_summary summarise_folder(const std::filesystem::path& folder) {
    using detail::json;
    const std::filesystem::path path = folder / detail::summary_name;
    try {
        const json stored =
            exists(path) ? json::parse(detail::read_file(path, Index{1} << 28)) : json::object();
        const int version = stored.value("format_version", 1);
        detail::require(version <= detail::summary_version, path.string(), " has format ", version,
                        ", and this version reads ", detail::summary_version, "; update jeffreys");
        detail::require(stored.value("scales", "") != "optimised", folder.string(),
                        " holds a regression whose scales were optimised, so it has no chain; "
                        "raise --optimise-above to sample them");
        return stored.contains("scales") ? detail::summarise_regression(folder, stored)
                                         : detail::summarise_run(folder, stored);
    } catch (const json::exception& failure) {
        detail::refuse(path.string(), " is damaged (", detail::escaped(failure.what()),
                       "); move it away to judge the chain alone");
    }
}

} // namespace jeffreys
