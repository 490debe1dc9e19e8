#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/geodesic_fan.hpp>
#include <jeffreys/geometry/layers.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/report/detail/geometry_folder.hpp>
#include <jeffreys/report/fan_options.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace jeffreys {

namespace detail {

inline json describe_rays(const geodesic_fan& fan, const std::vector<std::string>& names) {
    json rays = json::array();
    for (const geodesic& ray : fan.rays) {
        rays.push_back({{"length", ray.length()},
                        {"end", to_string(ray.end)},
                        {"reason", ray.describe_end(names)}});
    }
    return rays;
}

} // namespace detail

/// Adds geodesics to the report of the run in `folder`. From the sample nearest to the mean, a fan
/// leaves in the plane nearest to the first two axes, and a pair along each eigenparameter.
/// Returns those pairs.
template <curved_decoder Decoder, region Region, sample_source Source,
          executor Executor = serial_executor, progress_callback Progress = no_progress>
geodesic_fan write_geodesics(const std::filesystem::path& folder, const Decoder& map,
                             const Region& area, const Source& samples,
                             const manifold_widths& widths, const fan_options& options = {},
                             const Executor& runner = {}, Progress&& progress = {}) {
    constexpr Index points_per_ray = 50;
    detail::require(widths.mean.size() == map.output_size() && detail::sample_count(samples) > 0,
                    "geodesics need samples, and their own widths");
    const layer_view output = layer_views(map).back();
    const vector centre =
        detail::nearest_code(output, detail::thin_samples(samples, 10'000), widths.mean, runner);
    const detail::tangent_frame frame = detail::starting_frame(map, centre);
    const Index rays = map.input_size() > 1 && widths.axes.rows() > 1 ? options.rays : 0;
    Index before = 0;
    const auto report = [&](Index done, Index /*of*/) {
        progress(before + done, rays + 2 * map.input_size());
    };

    geodesic_fan fan;
    if (rays != 0) {
        fan = fan_in_plane(map, area, centre, frame.solve(widths.axes.row(0).transpose()),
                           frame.solve(widths.axes.row(1).transpose()), rays, options.path, runner,
                           report);
    }
    before = rays;
    geodesic_fan pairs = fan_along_eigenparameters(map, area, centre, options.path, runner, report);

    const std::vector<geodesic>& drawn = rays > 0 ? fan.rays : pairs.rays;
    matrix codes(std::ssize(drawn) * points_per_ray, map.input_size());
    for (Index row = 0; row < codes.rows(); ++row) {
        const geodesic& ray = drawn.begin()[row / points_per_ray];
        codes.row(row) = ray.point_at(ray.length() * static_cast<double>(row % points_per_ray) /
                                      (points_per_ray - 1))
                             .transpose();
    }
    const detail::described_arrays out(folder / "geometry", "geodesics");
    out.put("geodesic_fan",
            detail::project_codes(output, detail::with_two_axes(output, samples, widths, runner),
                                  codes, 2, runner),
            {std::ssize(drawn), points_per_ray, 2});
    out.put_list("geodesic_fan_widths", fan.widths());
    out.put_list("geodesic_widths", pairs.widths());
    out.finish({{"centre", detail::json_list(centre)},
                {"fan", detail::describe_rays(rays > 0 ? fan : pairs, options.parameter_names)},
                {"eigenparameters", detail::describe_rays(pairs, options.parameter_names)}});
    return pairs;
}

} // namespace jeffreys
