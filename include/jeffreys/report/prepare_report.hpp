#pragma once

#include <jeffreys/report/report_options.hpp>

#include <filesystem>

namespace jeffreys {

/// Computes all that `jeffreys report` draws, into the run's folder. Returns `steps` if it got to
/// the end, and otherwise why it stopped.
stop_reason prepare_report(const std::filesystem::path& folder, const report_options& options = {},
                           const executor_view& runner = serial_executor{});

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/report/detail/prepare_report.ipp>
#endif
