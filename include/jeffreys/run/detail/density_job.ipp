#pragma once

#include <jeffreys/density/svd_log_volume.hpp>
#include <jeffreys/run/density_job.hpp>
#include <jeffreys/run/detail/arithmetic_budget.hpp>
#include <jeffreys/run/detail/code_range.hpp>
#include <jeffreys/run/detail/job_control.hpp>
#include <jeffreys/run/detail/output_lock.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/point_file.hpp>
#include <jeffreys/run/detail/volume_choice.hpp>

namespace jeffreys {
namespace detail {

/// `noisy` has the job's noise, but not its rank or exponent.
inline double defined_density(const any_decoder& noisy, const density_job& job,
                              const vector_view& point) {
    const Index rank = job.rank.value_or(noisy.input_size());
    const auto* angles = network_in<float>(noisy);
    return log_power(rank < noisy.input_size()
                         ? leading_log_volume(noisy.linearize(point).jacobian, rank)
                     : angles != nullptr ? svd_log_volume(*angles, point)
                                         : svd_log_volume(noisy, point),
                     job.exponent);
}

inline term_values evaluate_density(const any_decoder& map, const any_decoder& sampled,
                                    const any_region& area, const matrix_view& points,
                                    bool with_gradient, const density_job& job,
                                    const executor_view& runner) {
    const any_decoder noisy = with_volume(map, {.noise = job.noise});
    const decoder_cost cost(map, sampled, job.exponent);
    const Index block = affordable(task_budget, cost.volume, 1, 32);
    term_values found{
        vector(points.rows()), matrix(with_gradient ? points.rows() : 0, points.cols()), {}};
    std::vector kernels(runner.workers(), sampled.volume_kernel());
    const auto evaluate = [&](Index first, any_density& kernel) {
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
                        : weight + (job.by_definition ? defined_density(noisy, job, points.row(i))
                                                      : value);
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

/// The values are still those that were asked for.
inline void warn_of_rank(const known_model& model, const matrix& points, const density_job& job) {
    const Index rank = job.rank.value_or(model.decoder.input_size());
    if (const rank_survey survey(model.decoder, points, rank, 1);
        job.exponent != 0 && survey.falls_short()) {
        say(job.monitor.notices, "warning: ", prefix_of(model), "the volume of rank ", rank,
            " is zero, or rounding noise", survey.advice());
    }
}

/// Also refuses a job that the decoder cannot do.
inline any_region checked_region(const known_model& known, const any_decoder& sampled,
                                 const density_job& job, bool with_gradient) {
    const Index dimension = sampled.input_size();
    require(job.rank || known.decoder.output_size() >= dimension, prefix_of(known),
            "the decoder has fewer outputs (", known.decoder.output_size(), ") than inputs (",
            dimension,
            "), so its volume is zero everywhere; check that it is not the encoder, or "
            "give --rank");
    require(!with_gradient || sampled.volume_kernel().differentiable(), prefix_of(known),
            "with --noise ", to_string(job.noise),
            " this decoder's volume has no gradient; leave out --gradient");
    const any_region whole =
        given_region(job.region, dimension, known.codes,
                     known.save_graph ? "an ONNX file holds none"
                                      : "store some in it as the tensor 'codes'")
            .value_or(unbounded(dimension));
    return needs_codes(job.region) ? within_code_range(whole, known) : whole;
}

} // namespace detail

JEFFREYS_INLINE term_values density_at(const loaded_decoder& given, const matrix_view& points,
                                       bool with_gradient, const density_job& job,
                                       const executor_view& runner) {
    const detail::known_model& known = known_of(given);
    detail::require_inputs(given, points.cols());
    detail::require(points.allFinite(), "the points hold a NaN or an infinity; remove it");
    const any_decoder sampled = with_volume(given, {job.rank, job.exponent, job.noise});
    const any_region area = detail::checked_region(known, sampled, job, with_gradient);
    const detail::job_control control(job.stop_on_signal);
    const matrix first = points.topRows(std::min<Index>(points.rows(), 256));
    detail::require_outputs_fit(known, job.noise, first);
    detail::warn_of_rank(known, first, job);
    return detail::evaluate_density(given, sampled, area, points, with_gradient, job, runner);
}

JEFFREYS_INLINE density_summary density_to_file(const loaded_decoder& given, const density_job& job,
                                                const executor_view& runner) {
    const detail::known_model& known = known_of(given);
    const Index dimension = given.input_size();
    const any_decoder sampled = with_volume(given, {job.rank, job.exponent, job.noise});
    const any_region area = detail::checked_region(known, sampled, job, !job.gradient.empty());
    const auto [shape, points] = detail::read_points(job.points, dimension);
    const detail::job_control control(job.stop_on_signal);
    const auto lock = detail::output_lock::of_file(job.out, job.monitor.notices);
    detail::path_list others = known.files;
    others.insert(others.end(), {job.model_path, job.points});
    const std::string replaced = detail::claim_file(job.out, job.overwrite, others);
    others.push_back(job.out);
    const std::string replaced_gradient =
        job.gradient.empty() ? "" : detail::claim_file(job.gradient, job.overwrite, others);
    detail::require_outputs_fit(known, job.noise, points);
    detail::warn_of_rank(known, points, job);
    const term_values found =
        detail::evaluate_density(given, sampled, area, points, !job.gradient.empty(), job, runner);
    detail::require_unchanged(job.out, replaced);
    detail::require_unchanged(job.gradient, replaced_gradient);
    write_npy(job.out, found.values, {shape.begin(), shape.end() - 1});
    if (!job.gradient.empty()) {
        write_npy(job.gradient, found.gradients, shape);
    }
    return {area, points.rows(),
            std::count(found.values.data(), found.values.data() + points.rows(), -infinity)};
}

JEFFREYS_INLINE density_summary density_to_file(const model& given, const density_job& job,
                                                const executor_view& runner) {
    detail::known_model known = detail::known_from(given);
    if (!job.model_path.empty()) {
        known.files = {job.model_path};
    }
    return density_to_file(loaded_decoder(std::move(known)), job, runner);
}

} // namespace jeffreys
