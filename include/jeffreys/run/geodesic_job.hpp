#pragma once

#include <jeffreys/density/volume_options.hpp>
#include <jeffreys/geometry/shortest_paths.hpp>
#include <jeffreys/run/job_monitor.hpp>
#include <jeffreys/run/loaded_decoder.hpp>
#include <jeffreys/run/region_choice.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <vector>

namespace jeffreys {

struct geodesic_job {
    std::filesystem::path from{}; ///< An npy file with points along its last axis.
    std::filesystem::path to{};   ///< As many points. Either file may have one point for all pairs.
    bool all_pairs = false;       ///< Of `from`, with no `to`.
    std::filesystem::path folder{};
    /// By default a sampling run's. If that is an ellipsoid, it is widened to hold every end.
    region_choice region{};
    std::filesystem::path
        samples{}; ///< An npy file of codes for the graph, in place of the model's.

    // As in `path_options`. A costly graph has fewer knots by default.
    double tolerance = path_options{}.tolerance;
    Index starts = path_options{}.starts;
    std::optional<Index> max_knots{};
    std::uint64_t seed = 0;

    // As in `volume_options`. Only the noise changes a length.
    std::optional<Index> rank{};
    double exponent = 1;
    noise_model noise = noise_model::gaussian;

    bool overwrite = false;
    bool stop_on_signal = false; ///< SIGINT and SIGTERM throw `interrupted`.
    job_monitor monitor{};
};

struct geodesic_summary {
    any_region region;
    Index max_knots = 0;
    Index pairs = 0;
    Index meeting_wall = 0;
    std::map<path_verdict, Index> verdicts{}; ///< How many pairs have each.
    double largest_error = 0;                 ///< Relative, of those that are finite.
    std::vector<shortest_path> paths{};       ///< None for all pairs.
};

/// Does what `jeffreys geodesic` does: writes lengths.npy, errors.npy, settled.npy, geodesics.json
/// and, but for all pairs, paths.npy.
geodesic_summary geodesics_to_folder(const loaded_decoder& map, const geodesic_job& job,
                                     const executor_view& runner = serial_executor{});

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/run/detail/geodesic_job.ipp>
#endif
