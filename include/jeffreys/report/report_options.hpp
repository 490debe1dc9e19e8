#pragma once

#include <jeffreys/geometry/slices.hpp>
#include <jeffreys/model/any_decoder.hpp>
#include <jeffreys/report/fan_options.hpp>
#include <jeffreys/run/job_monitor.hpp>
#include <jeffreys/run/loaded_decoder.hpp>

#include <filesystem>

namespace jeffreys {

/// docs/report.md has the meanings, under the flags of the same names.
struct report_options {
    /// The run's decoder, for a folder that holds no model. The run's noise, rank and exponent are
    /// applied to it.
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
    /// Set it to `load_decoder` for a folder that holds an ONNX file. Others then need no reader.
    loaded_decoder (*load)(const std::filesystem::path&) = nullptr;
    double effort = 1; ///< Multiplies `geometry_options::jacobians`, and a graph's budget.
    std::vector<std::string> plane{}; ///< The names of the latent map's two coordinates.
};

} // namespace jeffreys
