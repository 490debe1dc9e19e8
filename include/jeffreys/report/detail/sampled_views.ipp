#pragma once

#include <jeffreys/geometry/headline.hpp>
#include <jeffreys/report/detail/gallery.hpp>
#include <jeffreys/report/detail/instruments.hpp>
#include <jeffreys/report/detail/latent_map.hpp>
#include <jeffreys/report/detail/sampled_views.hpp>

namespace jeffreys::detail {

JEFFREYS_INLINE json write_sampled_views(const described_arrays& out,
                                         const sampled_manifold& manifold,
                                         const std::function<void()>& tick) {
    const geometry_options& options = manifold.options;
    json described{{"shape", options.headline}};
    if (options.headline.empty()) {
        described["shape"] =
            judge_shape(manifold.map, manifold.area.value_or(unbounded(manifold.map.input_size())),
                        point_set(manifold.samples), manifold.widths,
                        {.rank = std::min(manifold.rank(), manifold.widths.widths.size()),
                         .shortened = manifold.area ? headline_options{}.shortened : 0,
                         .max_knots = 128},
                        manifold.runner)
                .sentence;
    }
    for (const auto& [name, write] : {std::pair("gallery", &write_gallery),
                                      {"map", &write_latent_map},
                                      {"boundary", &write_boundary_distances},
                                      {"curvature", &write_curvatures}}) {
        tick();
        described[name] = write(out, manifold);
    }
    return described;
}

} // namespace jeffreys::detail
