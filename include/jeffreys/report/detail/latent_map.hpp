#pragma once

// The log volume and the metric over a plane of codes, and what lies near it.

#include <jeffreys/geometry/shortest_paths.hpp>
#include <jeffreys/report/detail/gallery.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

namespace jeffreys::detail {

/// The codes origin + (a, b) * axes, with orthonormal axes.
struct code_plane {
    explicit code_plane(const sampled_manifold& manifold)
        : axes(matrix::Identity(2, manifold.map.input_size())) {
        const Index d = axes.cols();
        const bool of_data = manifold.codes.rows() > d;
        const matrix points = some_rows(of_data ? manifold.codes : manifold.samples, 2000);
        origin = points.colwise().mean();
        described = {{"through", of_data ? "codes" : "samples"}};
        if (const auto& chosen = manifold.options.plane; chosen || d == 2) {
            const auto [a, b] = chosen.value_or(std::array<Index, 2>{0, 1});
            axes << vector::Unit(d, a).transpose(), vector::Unit(d, b).transpose();
            origin[a] = origin[b] = 0;
            described.update({{"plane", "coordinates"}, {"coordinates", {a, b}}});
        } else if (of_data) {
            const auto itself = [](const matrix_view& rows) { return matrix(rows); };
            axes = find_principal_axes(point_set(points), itself, {.count = 2}).axes;
            described["plane"] = "codes";
        } else { // samples of a ball have no leading plane of their own
            const matrix positions =
                project_codes(manifold.output(), manifold.widths, points, 2, manifold.runner);
            axes = multiply(positions.transpose(), points.rowwise() - origin.transpose());
            described["plane"] = "outputs";
        }
        random_stream random(0);
        orthonormalise_rows(axes, random);
    }

    vector code_at(const vector& place) const {
        return origin + axes.transpose().lazyProduct(place);
    }

    matrix places_of(const matrix& codes) const {
        return codes.rows() > 0 ? matrix(project_rows(axes, codes, origin).transpose())
                                : matrix(0, 2);
    }

    matrix axes;
    vector origin;
    json described;
};

/// The lower and the upper corner, a row each, around all but a few far points.
inline matrix frame_around(const matrix& places) {
    matrix frame = column_quantiles(places, {0.002, 0.998});
    for (Index i = 0; i < 2; ++i) {
        const double size = frame(1, i) - frame(0, i);
        const double margin = size > 0 ? size / 12 : std::max(std::abs(frame(0, i)), 1.0);
        frame(0, i) -= margin;
        frame(1, i) += margin;
    }
    return frame;
}

/// The centres of side by side cells, row by row from the lower left, that lie in the region.
struct map_grid {
    map_grid(const code_plane& plane, const matrix& frame, const any_region& area, Index side)
        : cell((frame.row(1) - frame.row(0)) / static_cast<double>(side)),
          codes(side * side, plane.origin.size()) {
        for (Index i = 0; i < side * side; ++i) {
            const Index row = i / side;
            const vector steps{
                {static_cast<double>(i % side) + 0.5, static_cast<double>(row) + 0.5}};
            const vector code = plane.code_at(frame.row(0).transpose() + steps.cwiseProduct(cell));
            if (area(code) > -infinity) {
                codes.row(std::ssize(inside)) = code;
                inside.push_back(i);
            }
        }
        codes.conservativeResize(std::ssize(inside), Eigen::NoChange);
    }

    vector cell;
    matrix codes;
    std::vector<Index> inside;
};

inline constexpr Index outline_points = 41;

/// At each code, the moves in the plane that shift the output equally far, scaled to fill most of
/// a cell: a row of x and y pairs, or of NaN.
inline matrix metric_outlines(const sampled_manifold& manifold, const code_plane& plane,
                              const map_grid& grid) {
    matrix outlines = matrix::Constant(grid.codes.rows(), 2 * outline_points, not_a_number);
    const matrix centres = plane.places_of(grid.codes);
    manifold.runner.run(outlines.rows(), [&](Index i, Index /*worker*/) {
        matrix tangents;
        try {
            const matrix jacobian = manifold.map.linearize(grid.codes.row(i).transpose()).jacobian;
            tangents =
                grid.cell.asDiagonal() * multiply(jacobian, plane.axes.transpose()).transpose();
        } catch (const std::exception& failure) {
            rethrow_unless_model_failed(failure);
            return;
        }
        // The stiffest direction of [a b; b c], and the root of its eigenvalues' ratio.
        const double a = tangents.row(0).squaredNorm();
        const double b = tangents.row(0).dot(tangents.row(1));
        const double c = tangents.row(1).squaredNorm();
        const double gap = std::hypot(a - c, 2 * b);
        const double turn = std::atan2(2 * b, a - c) / 2;
        const double thinness = std::sqrt(std::max(a + c - gap, 0.0) / (a + c + gap));
        for (Index k = 0; k < outline_points; ++k) {
            const double angle =
                2 * std::numbers::pi * static_cast<double>(k) / (outline_points - 1);
            const double stiff = 0.33 * thinness * std::cos(angle);
            const double soft = 0.33 * std::sin(angle);
            outlines(i, 2 * k) =
                centres(i, 0) + grid.cell[0] * (stiff * std::cos(turn) - soft * std::sin(turn));
            outlines(i, 2 * k + 1) =
                centres(i, 1) + grid.cell[1] * (stiff * std::sin(turn) + soft * std::cos(turn));
        }
    });
    return finite_rows(std::move(outlines));
}

/// Across the cloud, between points that lie well out in opposite directions.
inline std::vector<shortest_path> paths_across(const sampled_manifold& manifold,
                                               const any_region& area, const code_plane& plane,
                                               const matrix& points, Index count) {
    matrix inner = points;
    for (Index i = 0; i < inner.rows(); ++i) {
        inner(i, 0) += area(points.row(i).transpose()) > -infinity ? 0 : not_a_number;
    }
    inner = finite_rows(std::move(inner));
    if (inner.rows() < 2 || !manifold.options.paths) {
        return {};
    }
    const matrix places = plane.places_of(inner);
    const matrix frame = frame_around(places);
    const Eigen::RowVector2d centre = frame.colwise().mean();
    const Eigen::RowVector2d size = frame.row(1) - frame.row(0);
    matrix ends(2 * count, inner.cols());
    for (Index k = 0; k < ends.rows(); ++k) {
        const double angle =
            std::numbers::pi * (static_cast<double>(k) + 0.25) / static_cast<double>(count);
        const Eigen::RowVector2d aim(std::cos(angle), std::sin(angle));
        const matrix offsets = places.rowwise() - (centre + 0.35 * size.cwiseProduct(aim));
        Index nearest = 0;
        (offsets * size.cwiseInverse().asDiagonal()).rowwise().squaredNorm().minCoeff(&nearest);
        ends.row(k) = inner.row(nearest);
    }
    return shortest_paths(manifold.map, area, ends.topRows(count), ends.bottomRows(count),
                          {.tolerance = 2e-2,
                           .starts = manifold.options.jacobians < 1000 ? 1 : 2,
                           .max_knots = 64,
                           .samples = manifold.samples},
                          manifold.runner);
}

/// Labels colour the codes if there are 2 to 20 kinds.
inline void write_classes(const described_arrays& out, const sampled_manifold& manifold,
                          const code_plane& plane) {
    const vector& classes = manifold.options.classes;
    const auto kinds = classes.allFinite() ? std::set(classes.begin(), classes.end()).size() : 0;
    const bool coloured = kinds >= 2 && kinds <= 20;
    const matrix codes = coloured ? manifold.data_codes : some_rows(manifold.codes, 2000);
    out.put("map_codes", plane.places_of(codes));
    out.put_list("map_classes", coloured ? classes : vector());
    out.put("map_class_outputs",
            project_codes(manifold.output(), manifold.widths,
                          codes.topRows(coloured ? codes.rows() : 0), 2, manifold.runner));
}

inline json write_latent_map(const described_arrays& out, const sampled_manifold& manifold) {
    if (manifold.map.input_size() < 2 || !manifold.area) {
        return nullptr;
    }
    const any_region& area = *manifold.area;
    const Index jacobians = manifold.options.jacobians;
    code_plane plane(manifold);
    // The samples of an unbounded region may lie so far out that the data would be a dot.
    const matrix samples = some_rows(manifold.samples, 2000);
    const bool of_data = manifold.codes.rows() > manifold.map.input_size();
    const matrix& main = of_data ? some_rows(manifold.codes, 2000) : samples;
    matrix frame = frame_around(plane.places_of(main));
    if (std::isfinite(area.log_volume())) {
        const matrix other = frame_around(plane.places_of(samples));
        frame << matrix(frame.row(0).cwiseMin(other.row(0))),
            matrix(frame.row(1).cwiseMax(other.row(1)));
    }

    const Index side = std::clamp<Index>(std::lround(std::sqrt(4 * jacobians)), 16, 96);
    const map_grid grid(plane, frame, area, side);
    matrix volumes = matrix::Constant(side, side, not_a_number);
    const vector found = log_volumes_at(manifold, grid.codes);
    for (Index i = 0; i < found.size(); ++i) {
        volumes.data()[grid.inside.begin()[i]] = found[i];
    }
    const matrix outlines =
        metric_outlines(manifold, plane, map_grid(plane, frame, area, jacobians < 200 ? 5 : 9));
    out.put("map_frame", frame);
    out.put("map_axes", plane.axes);
    out.put_list("map_origin", plane.origin);
    out.put("map_log_volume", volumes);
    out.put("map_ellipses", outlines, {outlines.rows(), outline_points, 2});
    out.put("map_samples", plane.places_of(samples));
    write_classes(out, manifold, plane);

    constexpr Index path_points = 65;
    matrix drawn(0, 2);
    plane.described["paths"] = json::array();
    for (const shortest_path& path :
         paths_across(manifold, area, plane, main, std::clamp<Index>(jacobians / 250, 1, 4))) {
        if (path.length() > 0) {
            drawn.conservativeResize(drawn.rows() + path_points, Eigen::NoChange);
            drawn.bottomRows(path_points) = plane.places_of(path.evenly_spaced(path_points));
            plane.described["paths"].push_back(
                {{"length", path.length()}, {"settled", path.settled()}});
        }
    }
    out.put("map_paths", drawn, {drawn.rows() / path_points, path_points, 2});
    return plane.described;
}

} // namespace jeffreys::detail
