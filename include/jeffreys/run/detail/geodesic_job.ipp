#pragma once

#include <jeffreys/io/detail/region_json.hpp>
#include <jeffreys/run/detail/arithmetic_budget.hpp>
#include <jeffreys/run/detail/code_range.hpp>
#include <jeffreys/run/detail/job_control.hpp>
#include <jeffreys/run/detail/output_lock.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/point_file.hpp>
#include <jeffreys/run/detail/volume_choice.hpp>
#include <jeffreys/run/geodesic_job.hpp>

#include <algorithm>
#include <cmath>

namespace jeffreys {
namespace detail {

/// Of one pass through a path's knots, and of one through the graph's nodes.
inline constexpr double knot_budget = 6e8;
inline constexpr double node_budget = 2e9;

struct end_file {
    std::filesystem::path path;
    matrix points;
};

inline std::vector<end_file> read_ends(const geodesic_job& job, Index dimension) {
    require(job.all_pairs == job.to.empty(),
            job.all_pairs ? "--all-pairs takes one file of points; leave out the second"
                          : "give a second file with the ends of the paths, or add --all-pairs");
    std::vector<end_file> files;
    Index count = 0;
    for (const auto& path : {job.from, job.to}) {
        if (files.empty() || !job.all_pairs) {
            files.push_back({path, read_points(path, dimension).values});
            require(files.back().points.rows() > 0, path.string(), " has no points; give some");
            count = std::max(count, files.back().points.rows());
        }
    }
    for (auto& [path, points] : files) {
        require(points.rows() == count || points.rows() == 1, job.from.string(), " has ",
                files.front().points.rows(), " points and ", job.to.string(), " has ",
                files.back().points.rows(), "; give as many in each, or one in either");
        points = matrix(points.replicate(count / points.rows(), 1));
    }
    return files;
}

inline any_region path_region(const known_model& known, const geodesic_job& job,
                              const std::vector<end_file>& ends) {
    const Index dimension = known.decoder.input_size();
    const std::optional<any_region> given = given_region(
        job.region, dimension, known.codes,
        known.save_graph ? "an ONNX file holds none" : "store some in it as the tensor 'codes'");
    any_region area = given ? *given : default_region(dimension, known.bounds, known.codes);
    if (const auto* usual = std::get_if<ellipsoid>(&area.held()); usual != nullptr && !given) {
        double furthest = 0;
        for (const end_file& file : ends) {
            for (Index i = 0; i < file.points.rows(); ++i) {
                furthest = std::max(furthest, usual->squared_distance(file.points.row(i)));
            }
        }
        if (furthest > 1) {
            say(job.monitor.notices, "Some ends lie outside the usual region (", area.description(),
                "), so it is widened to hold them. To choose it, give --region, --box or "
                "--unbounded.");
            area = ellipsoid(usual->centre(), 1.5 * furthest * usual->shape());
        }
    }
    if (!given || needs_codes(job.region)) {
        area = within_code_range(area, known);
    }
    for (const auto& [path, points] : ends) {
        for (Index i = 0; i < points.rows(); ++i) {
            require(area(points.row(i)) > -infinity, path.string(), ": row ", i,
                    " lies outside the region (", area.description(),
                    "); remove it, or give a larger region or --unbounded");
        }
    }
    return area;
}

inline path_options path_options_of(const known_model& known, const geodesic_job& job) {
    const double cost = output_cost(known.decoder);
    path_options options{.tolerance = job.tolerance, .starts = job.starts, .seed = job.seed};
    options.max_knots =
        job.max_knots.value_or(affordable(knot_budget, cost, 25, options.max_knots));
    options.graph_size = affordable(node_budget, cost, 16, options.graph_size);
    options.samples = job.samples.empty()
                          ? known.codes
                          : read_points(job.samples, known.decoder.input_size()).values;
    return options;
}

/// The results in the shape of lengths.npy, with the count of each verdict.
struct length_table {
    explicit length_table(const std::vector<shortest_path>& paths)
        : shape{std::ssize(paths)}, found{matrix(shape[0], 1), matrix(shape[0], 1), {}} {
        for (Index i = 0; const shortest_path& path : paths) {
            found.lengths(i, 0) = path.length();
            found.errors(i++, 0) = path.error;
            found.verdicts.push_back(path.verdict);
            found.meeting_wall += path.meets_wall ? 1 : 0;
        }
    }

    explicit length_table(path_distances all)
        : shape(2, all.lengths.rows()), found(std::move(all)) {}

    /// Returns 1 for each length that has settled.
    matrix tally(geodesic_summary& summary) const {
        matrix settled(found.lengths.rows(), found.lengths.cols());
        for (Index i = 0; i < settled.rows(); ++i) {
            for (Index j = 0; j < settled.cols(); ++j) {
                settled(i, j) = found.verdict(i, j) == path_verdict::settled ? 1 : 0;
                if (j < i || shape.size() == 1) {
                    ++summary.pairs;
                    ++summary.verdicts[found.verdict(i, j)];
                    const double error = found.errors(i, j) / found.lengths(i, j);
                    summary.largest_error =
                        std::max(summary.largest_error, std::isfinite(error) ? error : 0);
                }
            }
        }
        summary.meeting_wall = found.meeting_wall;
        return settled;
    }

    std::vector<Index> shape;
    path_distances found;
};

/// Every path gets as many knots as the longest has.
inline void write_paths(const std::filesystem::path& name,
                        const std::vector<shortest_path>& paths) {
    Index knots = 0;
    for (const shortest_path& path : paths) {
        knots = std::max(knots, path.knots.rows());
    }
    replacement_file file(name);
    file.write(npy_header({std::ssize(paths), knots, paths[0].knots.cols()}));
    for (const shortest_path& path : paths) {
        file.write(encode_numbers(path.padded(knots), number_type::f64));
    }
    file.commit();
}

inline json describe_geodesics(const geodesic_job& job, const geodesic_summary& summary) {
    json verdicts = json::object();
    for (const auto& [verdict, count] : summary.verdicts) {
        verdicts[to_string(verdict)] = count;
    }
    return {{"format_version", 1},
            {"region", region_to_json(summary.region)},
            {"noise", to_string(job.noise)},
            {"tolerance", job.tolerance},
            {"starts", job.starts},
            {"max_knots", summary.max_knots},
            {"seed", job.seed},
            {"pairs", summary.pairs},
            {"meeting_wall", summary.meeting_wall},
            {"verdicts", verdicts}};
}

} // namespace detail

JEFFREYS_INLINE geodesic_summary geodesics_to_folder(const loaded_decoder& map,
                                                     const geodesic_job& job,
                                                     const executor_view& runner) {
    const detail::known_model& known = known_of(map);
    with_volume(map, {job.rank, job.exponent}); // refuses what is out of range
    if (job.rank || job.exponent != 1) {
        detail::say(job.monitor.notices, "warning: --rank and --exponent choose a volume, and "
                                         "change no length");
    }
    const any_decoder noisy = with_volume(map, {.noise = job.noise});
    const std::vector<detail::end_file> ends = detail::read_ends(job, map.input_size());
    const matrix& from = ends.front().points;
    detail::require_outputs_fit(known, job.noise, from);
    const path_options options = detail::path_options_of(known, job);
    geodesic_summary summary{detail::path_region(known, job, ends), options.max_knots};

    const detail::job_control control(job.stop_on_signal);
    const auto lock = detail::output_lock::of_folder(job.folder, job.monitor.notices);
    detail::path_list inputs = known.files;
    inputs.insert(inputs.end(), {job.from, job.to, job.samples});
    const detail::output_folder folder(job.folder, inputs);
    const std::string kind = "set of geodesics";
    std::vector<std::string> names{"lengths.npy", "errors.npy", "settled.npy", "geodesics.json"};
    if (!job.all_pairs) {
        names.emplace_back("paths.npy");
    }
    folder.claim(kind, names, job.overwrite);

    const auto progress = detail::stage_of(job.monitor, "paths");
    if (!job.all_pairs) {
        summary.paths = shortest_paths(noisy, summary.region, from, ends.back().points, options,
                                       runner, progress);
    }
    const detail::length_table table =
        job.all_pairs ? detail::length_table(pairwise_distances(noisy, summary.region, from,
                                                                options, runner, progress))
                      : detail::length_table(summary.paths);
    folder.begin(kind);
    folder.write_array("lengths.npy", table.found.lengths, table.shape);
    folder.write_array("errors.npy", table.found.errors, table.shape);
    folder.write_array("settled.npy", table.tally(summary), table.shape);
    if (!job.all_pairs) {
        folder.write("paths.npy",
                     [&](const auto& name) { detail::write_paths(name, summary.paths); });
    }
    folder.write("geodesics.json", [&](const auto& name) {
        detail::replace_file(name, detail::describe_geodesics(job, summary).dump(2) + '\n');
    });
    return summary;
}

} // namespace jeffreys
