#pragma once

// Distances to the boundary, and curvatures, at some samples and some of the data's codes. Each is
// described by its `groups`, or by the reason that it is `absent`.

#include <jeffreys/geometry/boundary_distance.hpp>
#include <jeffreys/geometry/curvature.hpp>
#include <jeffreys/geometry/detail/local_widths.hpp>
#include <jeffreys/model/graph.hpp>
#include <jeffreys/report/detail/sampled_manifold.hpp>
#include <jeffreys/statistics/detail/quantiles.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace jeffreys::detail {

inline std::vector<std::pair<const char*, matrix>> measured_groups(const sampled_manifold& manifold,
                                                                   Index count) {
    std::vector<std::pair<const char*, matrix>> groups;
    groups.emplace_back("samples", some_rows(manifold.samples, count));
    if (manifold.codes.rows() > 0) {
        groups.emplace_back("data", some_rows(manifold.codes, count));
    }
    return groups;
}

inline bool has_wall(const any_region& area) {
    const auto* sides = std::get_if<box>(&area.held());
    return sides != nullptr
               ? sides->lower().maxCoeff() > -infinity || sides->upper().minCoeff() < infinity
               : std::holds_alternative<ellipsoid>(area.held());
}

inline bool is_thin(const sampled_manifold& manifold) {
    const matrix widths = local_widths(manifold.map, point_set(manifold.samples), 1);
    return widths.minCoeff() < 1e-3 * widths.maxCoeff();
}

inline json write_boundary_distances(const described_arrays& out,
                                     const sampled_manifold& manifold) {
    if (!manifold.options.paths) {
        return {{"absent", "no paths were searched for: a costly decoder has them only on request, "
                           "and coordinates that wrap or are constrained never"}};
    }
    if (!manifold.area || !has_wall(*manifold.area)) {
        return {{"absent",
                 manifold.area ? "the region has no wall" : "the region's walls are unknown"}};
    }
    json groups = json::array();
    // Across a thin graph they are too short for single precision, and each step takes Jacobians.
    const bool slow = manifold.map.target<graph>() != nullptr && is_thin(manifold);
    const Index count = std::clamp<Index>(manifold.options.jacobians / (slow ? 64 : 24), 6, 500);
    const path_options effort{
        .tolerance = 2e-2, .starts = slow ? 1 : 2, .max_knots = slow ? 16 : 64};
    for (const auto& [name, codes] : measured_groups(manifold, count)) {
        const std::vector<shortest_path> paths =
            paths_to_boundary(manifold.map, *manifold.area, codes, effort, manifold.runner);
        vector lengths(codes.rows());
        std::ranges::transform(paths, lengths.data(), &shortest_path::length);
        if (const vector found = sorted_copy(finite_rows(lengths).reshaped()); found.size() > 0) {
            out.put_list(text("boundary_", name), found);
            groups.push_back(
                {{"name", name},
                 {"count", codes.rows()},
                 {"median", median_of(found)},
                 {"at_wall", (found.array() <= 1e-6 * found.maxCoeff()).count()},
                 {"unsettled", std::ranges::count(paths, false, &shortest_path::settled)}});
        }
    }
    return {{"groups", groups}};
}

/// A row for each code: the mean sectional curvature, and the length of the mean curvature.
inline json write_curvatures(const described_arrays& out, const sampled_manifold& manifold) {
    const Index d = manifold.map.input_size();
    if (!manifold.map.smooth()) {
        return {
            {"absent", "the decoder has kinks, such as a ReLU's, where all its bending may lie"}};
    }
    if (manifold.rank() < d) {
        return {{"absent", "the metric is not of full rank"}};
    }
    if (manifold.map.output_size() == d) {
        return {{"absent", "the manifold has as many dimensions as outputs, and so is flat"}};
    }
    json groups = json::array();
    // A curvature takes 3 d (d + 1) / 2 passes, and a Jacobian d + 1.
    const Index count = std::clamp<Index>(manifold.options.jacobians / (3 * d), 1, 500);
    for (const auto& group : measured_groups(manifold, count)) {
        const matrix& codes = group.second;
        matrix table = matrix::Constant(codes.rows(), 2, not_a_number);
        manifold.runner.run(codes.rows(), [&](Index i, Index /*worker*/) {
            try {
                const curvature bend(manifold.map, codes.row(i).transpose());
                table.row(i) << bend.scalar() /
                                    static_cast<double>(std::max<Index>(d * (d - 1), 1)),
                    bend.mean().norm();
            } catch (const input_error&) { // a degenerate metric
                table.row(i).setConstant(not_a_number);
            } catch (const std::exception& failure) {
                rethrow_unless_model_failed(failure);
            }
        });
        table = finite_rows(std::move(table));
        if (2 * table.rows() < codes.rows()) { // the rest would not be typical
            continue;
        }
        out.put(text("curvature_", group.first), table);
        groups.push_back({{"name", group.first},
                          {"count", table.rows()},
                          {"refused", codes.rows() - table.rows()},
                          {"median_sectional", median_of(table.col(0))},
                          {"median_mean", median_of(table.col(1))}});
    }
    return groups.empty() ? json{{"absent", "at most points the metric is degenerate, or the "
                                            "second derivatives cannot be had"}}
                          : json{{"groups", groups}};
}

} // namespace jeffreys::detail
