#pragma once

#include <jeffreys/core/executors.hpp>
#include <jeffreys/density/volume_options.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/run/job_monitor.hpp>
#include <jeffreys/run/loaded_decoder.hpp>
#include <jeffreys/run/region_choice.hpp>

namespace jeffreys {

struct density_job {
    std::filesystem::path points{};     ///< An npy file with points along its last axis.
    std::filesystem::path out{};        ///< For the values.
    std::filesystem::path gradient{};   ///< For the gradients, if they are wanted.
    std::filesystem::path model_path{}; ///< Is named in messages, and never overwritten.
    region_choice region{};             ///< Unbounded unless it is given.
    bool by_definition = false;         ///< Values from `svd_log_volume`, and not from the kernel.
    bool overwrite = false;
    bool stop_on_signal = false; ///< SIGINT and SIGTERM throw `interrupted`.
    job_monitor monitor{};

    // As in `volume_options`.
    std::optional<Index> rank{};
    double exponent = 1;
    noise_model noise = noise_model::gaussian;
};

struct density_summary {
    any_region region;
    Index points;
    Index zeros; ///< Outside the region, or where the Jacobian loses rank.
};

/// Does what `jeffreys density` does: writes the log Jeffreys density at each point of a file.
density_summary density_to_file(const model& given, const density_job& job,
                                const executor_view& runner = serial_executor{});
density_summary density_to_file(const loaded_decoder& given, const density_job& job,
                                const executor_view& runner = serial_executor{});

/// The same for points in memory, one a row. The job's paths are not used.
term_values density_at(const loaded_decoder& given, const matrix_view& points, bool with_gradient,
                       const density_job& job = {},
                       const executor_view& runner = serial_executor{});

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/run/detail/density_job.ipp>
#endif
