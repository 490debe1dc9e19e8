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
    job_monitor monitor{};
};

/// Computes all that `jeffreys report` draws, into the run's folder. `finish` is called last, while
/// the folder is still locked.
void prepare_report(const std::filesystem::path& folder, const report_options& options = {},
                    const executor_view& runner = serial_executor{},
                    const std::function<void()>& finish = {});

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/report/detail/prepare_report.ipp>
#endif
