#pragma once

#include <jeffreys/density/svd_log_volume.hpp>
#include <jeffreys/run/density_job.hpp>
#include <jeffreys/run/detail/job_control.hpp>
#include <jeffreys/run/detail/output_lock.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/starting_points.hpp>

namespace jeffreys {
namespace detail {

/// Points along the last axis. One axis alone is one point, or many of a single coordinate.
inline npy_array read_points(const std::filesystem::path& path, Index dimension) {
    npy_array points = read_npy(path);
    const std::vector<Index> stored = points.shape;
    if (stored.size() < 2) {
        const Index size = points.values.size();
        points.shape = dimension > 1 ? std::vector<Index>{1, size} : std::vector<Index>{size, 1};
        points.values.resize(points.shape[0], points.shape[1]);
    }
    check_points(points.values, path.string(), stored, dimension);
    return points;
}

inline term_values evaluate_density(const network<float>& map, const any_region& area,
                                    const matrix& points, const density_job& job,
                                    const executor_view& runner) {
    constexpr Index block = 32;
    const bool with_gradient = !job.gradient.empty();
    term_values found{
        vector(points.rows()), matrix(with_gradient ? points.rows() : 0, points.cols()), {}};
    std::vector kernels(runner.workers(), map.volume_kernel());
    const auto evaluate = [&](Index first, network_kernel& kernel) {
        const Index count = std::min(block, points.rows() - first);
        if (with_gradient) {
            kernel.values_and_gradients(points.middleRows(first, count),
                                        found.values.segment(first, count),
                                        found.gradients.middleRows(first, count));
        } else if (!job.by_definition) {
            kernel.values(points.middleRows(first, count), found.values.segment(first, count));
        }
        vector slope(points.cols());
        for (Index i = first; i < first + count; ++i) {
            const double weight = area.value_and_gradient(points.row(i), slope);
            interruption_point();
            double& value = found.values[i];
            value = weight == -infinity
                        ? weight
                        : weight + (job.by_definition ? svd_log_volume(map, points.row(i)) : value);
            for (Index c = 0; with_gradient && c < slope.size(); ++c) {
                found.gradients(i, c) = value == -infinity ? 0 : found.gradients(i, c) + slope[c];
            }
        }
    };
    const Index round = 8 * block * runner.workers();
    for (Index done = 0; done < points.rows(); done += round) {
        const Index count = std::min(round, points.rows() - done);
        runner.run(divide_up(count, block),
                   [&](Index i, Index worker) { evaluate(done + i * block, kernels[worker]); });
        stage_of(job.monitor, "density")(done + count, points.rows());
    }
    return found;
}

} // namespace detail

JEFFREYS_INLINE density_summary density_to_file(const model& given, const density_job& job,
                                                const executor_view& runner) {
    const Index dimension = given.decoder.input_size();
    detail::require(given.decoder.output_size() >= dimension, job.model_path.string(),
                    ": the decoder has fewer outputs (", given.decoder.output_size(),
                    ") than inputs (", dimension,
                    "), so its volume is zero everywhere; check that it is not the encoder");
    const any_region area = detail::given_region(job.region, dimension, given.codes,
                                                 "store some in it as the tensor 'codes'")
                                .value_or(unbounded(dimension));
    const auto [shape, points] = detail::read_points(job.points, dimension);
    const detail::job_control control(job.stop_on_signal);
    const auto lock = detail::output_lock::of_file(job.out, job.monitor.notices);
    const std::string replaced =
        detail::claim_file(job.out, job.overwrite, {job.model_path, job.points});
    const std::string replaced_gradient =
        job.gradient.empty() ? ""
                             : detail::claim_file(job.gradient, job.overwrite,
                                                  {job.model_path, job.points, job.out});
    const term_values found = detail::evaluate_density(given.decoder, area, points, job, runner);
    detail::require_unchanged(job.out, replaced);
    detail::require_unchanged(job.gradient, replaced_gradient);
    write_npy(job.out, found.values, {shape.begin(), shape.end() - 1});
    if (!job.gradient.empty()) {
        write_npy(job.gradient, found.gradients, shape);
    }
    return {area, points.rows(),
            std::count(found.values.data(), found.values.data() + points.rows(), -infinity)};
}

} // namespace jeffreys
