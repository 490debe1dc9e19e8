#pragma once

// The parts of write_geometry that are compiled once: the gallery, the latent map, the distances to
// the boundary and the curvature.

#include <jeffreys/report/detail/sampled_manifold.hpp>

#include <functional>

namespace jeffreys::detail {

inline constexpr Index sampled_view_count = 4;

/// Returns the keys that describe them. `tick` is called before each.
json write_sampled_views(const described_arrays& out, const sampled_manifold& manifold,
                         const std::function<void()>& tick);

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/report/detail/sampled_views.ipp>
#endif
