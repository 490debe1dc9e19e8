#pragma once

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/box.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/point_set.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/coordinate_use.hpp>
#include <jeffreys/geometry/corners.hpp>
#include <jeffreys/geometry/depth.hpp>
#include <jeffreys/geometry/eigen_images.hpp>
#include <jeffreys/geometry/layers.hpp>
#include <jeffreys/geometry/shape.hpp>
#include <jeffreys/geometry/spectra.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/model/fit_code.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/report/detail/geometry_folder.hpp>
#include <jeffreys/report/detail/geometry_parts.hpp>
#include <jeffreys/report/detail/picture_layout.hpp>
#include <jeffreys/report/detail/sampled_views.hpp>
#include <jeffreys/report/geometry_options.hpp>
#include <jeffreys/statistics/detail/quantiles.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <filesystem>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

namespace jeffreys {

namespace detail {

template <region Region>
std::optional<any_region> library_region([[maybe_unused]] const Region& area) {
    if constexpr (std::convertible_to<Region, any_region>) {
        return area;
    }
    return std::nullopt;
}

/// The region if it is a box, and otherwise all of space.
template <region Region>
box box_or_unbounded(const Region& area) {
    if constexpr (std::same_as<Region, box>) {
        return area;
    } else if constexpr (std::same_as<Region, any_region>) {
        if (const box* bounds = std::get_if<box>(&area.held())) {
            return *bounds;
        }
    }
    return unbounded(area.dimension());
}

template <decoder Decoder>
void check_geometry_options(const Decoder& map, const geometry_options& options) {
    const auto check = [](const char* name, const matrix& rows, Index size) {
        require(rows.rows() == 0 || (rows.cols() == size && rows.allFinite()), "the ", name,
                " have ", rows.cols(), " columns; give ", size, " finite numbers a row");
    };
    check("codes", options.codes, map.input_size());
    check("data", options.data, map.output_size());
    check("data's codes", options.data_codes, map.input_size());
    check("other manifold's outputs", options.other_outputs, map.output_size());
    check("prior's draws", options.prior_draws, map.input_size());
    require(options.classes.size() == 0 || options.classes.size() == options.data.rows(),
            "there are ", options.classes.size(), " labels for ", options.data.rows(),
            " examples; give one for each");
    if (options.plane) {
        const auto [first, second] = std::minmax((*options.plane)[0], (*options.plane)[1]);
        require(first >= 0 && first < second && second < map.input_size(),
                "the plane needs two different coordinates, from 0 to ", map.input_size() - 1);
    }
    require(options.jacobians >= 10, options.jacobians, " Jacobians are too few; give 10 or more");
    require(options.samples >= 10, options.samples, " samples are too few; give 10 or more");
    require(options.output_shape.empty() || product(options.output_shape) == map.output_size(),
            "the shape ", shape_text(options.output_shape), " does not hold the decoder's ",
            map.output_size(), " outputs; give its own");
    require(options.data_codes.rows() == 0 || options.data_codes.rows() == options.data.rows(),
            "there are ", options.data_codes.rows(), " codes for ", options.data.rows(),
            " examples; give one for each");
}

/// Depths among the first eight tenths of the samples, with the last tenth as the control.
template <decoder Decoder, executor Executor>
json write_depths(const described_arrays& out, const Decoder& map, const layer_view& output,
                  const manifold_widths& widths, const matrix& samples, const shown_codes& shown,
                  const geometry_options& options, const Executor& runner) {
    const Index limit = rows_that_fit(std::min<Index>(500, options.samples / 2), map.output_size());
    const point_set reference(some_rows(samples.topRows(samples.rows() * 8 / 10), 10'000));
    json groups = json::array();
    const auto measure = [&](const char* name, matrix outputs) {
        if (const matrix points = finite_rows(std::move(outputs)); points.rows() > 0) {
            vector found = depths(map, reference, widths, points, runner);
            std::sort(found.begin(), found.end());
            out.put_list(text("depth_", name), found);
            groups.push_back(
                {{"name", name},
                 {"count", found.size()},
                 {"median", median_of(found)},
                 {"share_at_zero", (found.array() == 0).template cast<double>().mean()}});
        }
    };
    const auto decoded = [&](const matrix& codes) {
        return layer_values(output, some_rows(codes, limit), map.output_size(), runner);
    };
    measure("fresh_samples", decoded(samples.bottomRows(samples.rows() / 10)));
    measure("data", decoded(shown.data));
    measure("originals", some_rows(options.data, limit));
    measure("eigen_images", decoded(shown.eigen_images));
    measure("corners", decoded(shown.corners));
    measure("other", some_rows(options.other_outputs, limit));
    return {{"samples", reference.steps()}, {"groups", groups}};
}

} // namespace detail

/// Writes the numbers behind the report's geometry figures to `folder/geometry`. `widths` are the
/// samples' own. The rest comes from `options.samples` of them, so memory does not grow with the
/// chain.
template <decoder Decoder, region Region, sample_source Source, executor Executor = serial_executor,
          progress_callback Progress = no_progress>
void write_geometry(const std::filesystem::path& folder, const Decoder& map, const Region& area,
                    const Source& samples, const manifold_widths& widths,
                    const geometry_options& options = {}, const Executor& runner = {},
                    Progress&& progress = {}) {
    using detail::some_rows;
    const Index cloud = std::min<Index>(10'000, options.samples);
    const Index solves = detail::is_costly(map) ? options.jacobians : cloud; // for each analysis
    detail::require_inputs(map, samples.dimension());
    detail::check_geometry_options(map, options);
    detail::require(widths.mean.size() == map.output_size() && detail::sample_count(samples) > 1,
                    "the geometry needs at least 2 samples, and their own widths");
    std::vector<layer_view> layers = detail::shown_layers(layer_views(map), options.hidden_layers);
    const layer_view& output = layers.back();
    Index done = 0;
    const auto tick = [&] {
        progress(done++, std::ssize(layers) + 3 + detail::sampled_view_count);
    };
    tick();

    const point_set thinned(detail::thin_samples(samples, options.samples));
    std::optional<manifold_widths> bent;
    const manifold_widths& drawn =
        widths.axes.rows() > 1
            ? widths
            : bent.emplace(detail::with_two_axes(output, samples, widths, runner));
    const matrix few = some_rows(thinned.points(), 500);
    fit_options fitting;
    fitting.max_iterations = std::min(fitting.max_iterations, options.samples / 10);
    const auto encode = [&](const matrix& outputs) {
        if (options.encoder && outputs.rows() > 0) {
            return options.encoder->outputs(outputs);
        }
        return fit_codes(map, outputs, few, area, fitting, runner);
    };
    const matrix data_codes =
        options.data_codes.rows() > 0 ? options.data_codes : encode(options.data);
    const matrix& codes = options.codes.rows() > 0 ? options.codes : data_codes;
    const bool has_data = options.data.rows() > 0;
    const Index examples = detail::rows_that_fit(2000, map.output_size());
    const matrix images = [&] {
        const matrix basis =
            has_data ? some_rows(options.data, examples)
                     : detail::finite_rows(detail::layer_values(output, some_rows(codes, examples),
                                                                map.output_size(), runner));
        return basis.rows() > 0 ? eigen_images(basis, 5, runner) : basis;
    }();

    // Only a network is asked for its output at corners that are infinitely far away.
    const box bounds = detail::box_or_unbounded(area);
    const bool layered = detail::layer_count_of(map) > 0;
    const bool bounded = std::isfinite(bounds.log_volume());
    const detail::shown_codes shown{
        some_rows(thinned.points(), cloud), some_rows(codes, cloud),
        bounded || layered ? corners(bounds, std::min(solves, cloud)) : matrix(), encode(images)};
    if (area.log_volume() == infinity && layered) {
        layers.front() = {"sigmoid of the code", [](const matrix_view& x) {
                              return matrix(0.5 + 0.5 * (x.array() / 2).tanh());
                          }};
    }

    const detail::described_arrays out(folder / "geometry", "geometry");
    const matrix snapshots = output.map(detail::walker_snapshots(samples));
    const bool pictured = options.images.value_or(layered);
    const bool shaped = pictured && !options.output_shape.empty();
    detail::json described{
        {"dimension", map.input_size()},
        {"image_side", pictured && !shaped ? detail::image_side(map.output_size()) : 0},
        {"picture",
         shaped ? detail::describe_picture(options.output_shape, detail::finite_rows(snapshots))
                : detail::json()},
        {"samples", thinned.points().rows()},
        {"far_corners", !bounded}};
    const Index axes = std::max<Index>(options.rank > 0 ? options.rank : map.input_size(), 2);
    for (const layer_view& layer : layers) {
        tick();
        std::optional<manifold_widths> inner;
        const manifold_widths& own =
            &layer == &output
                ? drawn
                : inner.emplace(find_principal_axes(thinned, layer.map, {.count = axes}, runner));
        described["layers"].push_back(
            detail::write_layer(out, &layer - layers.data(), layer, own, shown, codes, runner));
    }
    tick();
    detail::write_examples(out, output, drawn, has_data ? data_codes : shown.data, options.data,
                           runner);
    out.put("snapshots", snapshots);
    if (shaped) { // one walker of a costly decoder may hardly move
        out.put("last_walkers",
                output.map(some_rows(samples.read_steps(samples.steps() - 1, 1), 10)));
    }
    out.put("eigen_images", images);
    out.put("eigen_image_reconstructions",
            detail::rows_or_nan(output.map, shown.eigen_images, map.output_size()));
    out.put("other", options.other_outputs.rows() > 0
                         ? detail::leading_columns(drawn.project(options.other_outputs), 2)
                         : matrix(0, 2));
    out.put("spectrum",
            detail::column_quantiles(
                detail::finite_rows(metric_spectra(
                    map, thinned, std::min({Index{500}, options.samples / 10, solves}), runner)),
                {0.05, 0.25, 0.5, 0.75, 0.95}));

    const matrix& users = codes.rows() > 1 ? codes : shown.samples;
    const matrix tried = solves < 2000 ? some_rows(users, solves / 4) : users;
    coordinate_use use = measure_coordinate_use(map, tried, runner);
    if (tried.rows() < std::min<Index>(users.rows(), 50)) { // too few to call any unused
        use.unused.clear();
    }
    out.put_list("coordinate_spread", use.spread);
    out.put_list("coordinate_effect", use.effect);
    described["coordinates"] = {{"of", codes.rows() > 1 ? "data" : "samples"},
                                {"unused", use.unused}};
    tick();
    described["depth"] =
        detail::write_depths(out, map, output, widths, thinned.points(), shown, options, runner);
    described.update(
        detail::write_sampled_views(out,
                                    {map, detail::library_region(area), thinned.points(), drawn,
                                     codes, data_codes, options, runner},
                                    tick));
    out.finish(described);
    tick();
}

} // namespace jeffreys
