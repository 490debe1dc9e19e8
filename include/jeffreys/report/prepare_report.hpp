#pragma once

#include <jeffreys/geometry/slices.hpp>
#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/report/fan_options.hpp>
#include <jeffreys/run/job_monitor.hpp>

#include <filesystem>

namespace jeffreys {

/// docs/report.md has the meanings, under the flags of the same names.
struct report_options {
    /// The run's decoder, for a folder that holds no network.
    std::optional<any_decoder> decoder{};
    bool slices = false;
    bool geodesics = false;
    bool all = false; ///< Every analysis that the folder allows.
    slice_options slicing{};
    Index rays = fan_options{}.rays;
    std::filesystem::path compare{};
    std::vector<std::string> parameters{};
    bool curves = false;
    double wall_time = infinity; ///< In seconds. The report stops after an analysis or a slice.
    bool resume = false; ///< Keeps the analyses and slices that were finished with these settings.
    bool stop_on_signal = false;
    /// Draws report.html and figures/ into the empty folder that it is given; they are then moved.
    std::function<void(const std::filesystem::path&)> draw{};
    job_monitor monitor{};
};

/// Computes all that `jeffreys report` draws, into the run's folder. Returns `steps` if it got to
/// the end, and otherwise why it stopped.
stop_reason prepare_report(const std::filesystem::path& folder, const report_options& options = {},
                           const executor_view& runner = serial_executor{});

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/report/detail/prepare_report.ipp>
#endif
