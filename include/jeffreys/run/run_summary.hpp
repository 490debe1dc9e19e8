#pragma once

#include <jeffreys/io/checkpoint.hpp>
#include <jeffreys/run/sample_summary.hpp>
#include <jeffreys/run/stored_chain.hpp>
#include <jeffreys/statistics/diagnose.hpp>
#include <jeffreys/statistics/evidence.hpp>

#include <nlohmann/json.hpp>

namespace jeffreys {

/// How a run ended.
struct run_summary {
    verdict diagnosis;
    stop_reason stopped_by = stop_reason::none;
    nlohmann::json contents{}; ///< What summary.json holds.
};

namespace detail {

inline constexpr int summary_version = 1;

run_summary with_json(const sample_summary& found);

} // namespace detail

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/run/detail/run_summary.ipp>
#endif
