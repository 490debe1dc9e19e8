#pragma once

#include <jeffreys/geometry/shortest_paths.hpp>

#include <vector>

namespace jeffreys {

/// The shortest path found from each row of `points` to the wall of the region. Its length is the
/// distance to the boundary along the manifold: 0 for a point on the wall or beyond it. The starts
/// are straight lines to the walls that are nearest in the point's own metric.
std::vector<shortest_path> paths_to_boundary(const any_decoder& map, const any_region& area,
                                             const matrix_view& points,
                                             const path_options& options = {},
                                             const executor_view& runner = serial_executor{},
                                             const detail::progress_function& progress = {});

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/geometry/detail/boundary_distance.ipp>
#endif
