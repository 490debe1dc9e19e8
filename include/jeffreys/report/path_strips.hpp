#pragma once

#include <jeffreys/run/geodesic_job.hpp>

#include <filesystem>
#include <functional>

namespace jeffreys {

struct strip_options {
    Index pairs = 4; ///< How many of the first are shown.
    /// Draws the folder's strips into the empty folder that it is given.
    std::function<void(const std::filesystem::path&)> draw{};
};

/// After `geodesics_to_folder`, adds strips/ to the folder: the outputs at equal distances along
/// each path, and along the straight line between its ends.
void write_path_strips(const loaded_decoder& map, const geodesic_job& job,
                       const geodesic_summary& summary, const strip_options& options = {});

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/report/detail/path_strips.ipp>
#endif
