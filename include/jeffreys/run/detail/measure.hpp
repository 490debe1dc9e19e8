#pragma once

// From a job's chain to its verdict and its summary.

#include <jeffreys/geometry/convergence.hpp>
#include <jeffreys/io/npy.hpp>
#include <jeffreys/run/detail/measure_resolution.hpp>
#include <jeffreys/run/detail/measure_shape.hpp>
#include <jeffreys/run/detail/run_job.hpp>
#include <jeffreys/sampling/stop_at_ess.hpp>
#include <jeffreys/statistics/evidence.hpp>

#include <iomanip>

namespace jeffreys::detail {

/// The mean of the tempered term on the coldest rung, from at most 16,384 means of blocks of steps.
inline estimate mean_log_volume(const any_chain& source) {
    const Index length = divide_up(source.steps(), 16'384);
    matrix means(source.steps() / length, source.walkers());
    for (Index i = 0; i < means.rows(); ++i) {
        const Index first = source.steps() - (means.rows() - i) * length;
        means.row(i) =
            source.read_log_likelihood(first, length).leftCols(means.cols()).colwise().mean();
    }
    return mean_estimate(means);
}

/// Lags by parameters, from the latest steps, out to five autocorrelation times.
inline void write_autocorrelation(const std::filesystem::path& path, const any_chain& stored,
                                  double longest_time) {
    const Index steps = std::min(stored.steps(), steps_in_memory(stored));
    const matrix points = stored.read_steps(stored.steps() - steps, steps);
    const auto lags =
        static_cast<Index>(std::min(std::max(5 * longest_time, 20.0), static_cast<double>(steps)));
    matrix table(lags, stored.dimension());
    for (Index i = 0; i < table.cols(); ++i) {
        table.col(i) = autocorrelation(series_of(points, i, stored.walkers())).head(lags);
    }
    write_npy(path, table);
}

inline verdict judge_run(const run_job& job, const any_chain& samples,
                         const std::optional<manifold_widths>& widths) {
    const auto& names = job.options.parameter_names;
    if (!job.manifold || !widths) {
        return diagnose(samples, names, job.options.criteria);
    }
    const manifold_view& manifold = *job.manifold;
    verdict found = judge_manifold(manifold.decode, std::isfinite(manifold.region_log_volume),
                                   samples, *widths, names, job.runner, job.options.criteria);
    add_reason(found, manifold.fault);
    if (manifold.draws && widths->widths.size() > 0) {
        if (manifold.kept) {
            manifold.draws->most = spare_draws(samples.state.evaluations, samples.walkers());
        }
        judge_against(found, *manifold.draws, samples, samples.state.plan.thin, names);
    }
    return found;
}

inline std::optional<manifold_widths> widths_of(const run_job& job, const any_chain& samples,
                                                const progress_function& progress) {
    if (!job.manifold || sample_count(samples) < 2) {
        return std::nullopt;
    }
    return find_principal_axes(samples, job.manifold->decode, {.count = job.manifold->rank},
                               job.runner, progress);
}

inline const judged_manifold& judge_in_full(const run_job& job, const any_chain& samples,
                                            const progress_function& progress) {
    if (job.latest.steps != samples.state.step) {
        job.latest = {};
        auto widths = widths_of(job, samples, progress);
        verdict found = judge_run(job, samples, widths);
        job.latest = {samples.state.step, std::move(widths), std::move(found)};
    }
    return job.latest;
}

/// Without axes a manifold's verdict leaves out the principal components and the region's draws, so
/// it decodes nothing. Only a chain that passes that part is measured.
inline verdict judge_for_target(const run_job& job, const any_chain& samples, double target_ess) {
    if (!job.manifold && falls_short(samples, target_ess)) {
        return {};
    }
    const verdict part = judge_run(job, samples, manifold_widths{});
    return job.manifold && reaches_ess(part, target_ess)
               ? judge_in_full(job, samples, no_progress{}).verdict
               : part;
}

inline sample_summary::evidence evidence_by(estimate (*estimator)(const tempered_view&),
                                            const any_chain& samples) {
    try {
        const estimate found = estimator(samples);
        if (found.error == infinity) {
            return {sample_summary::unknown, frozen_level(samples)};
        }
        return {found, {}};
    } catch (const input_error& refusal) {
        return {sample_summary::unknown, refusal.what()};
    }
}

/// Fills in what the state alone tells.
inline void count_run(sample_summary& found, const run_job& job, const sampler_state& state) {
    found.verdict.criteria = job.options.criteria;
    found.seed = job.sampler.options().seed;
    found.walkers = state.walkers_per_rung();
    found.plan = {state.plan.warmup, state.sampling_steps(), state.plan.thin};
    found.evaluations = state.evaluations;
    found.failures = state.failures;
    found.divergences = state.divergences;
    found.round_trips = state.round_trips;
    found.betas = state.betas;
    found.acceptance = state.acceptance().row(0);
    found.swap_rates = state.swap_rates();
}

/// Completes a summary from its chain.
inline manifold_run measure(const run_job& job, sample_summary found, any_chain samples) {
    const sampler_state& state = samples.state;
    found.verdict = judge_in_full(job, samples, job.measuring).verdict;
    const auto widths = std::exchange(job.latest, {}).widths;
    if (samples.steps() > 0) {
        found.autocorrelation_times = autocorrelation_times(samples);
    }
    if (state.betas.minCoeff() == 0) {
        found.stepping_stones = evidence_by(stepping_stones, samples);
        found.thermodynamic = evidence_by(thermodynamic_integral, samples);
    }
    if (job.manifold && widths) {
        const manifold_view& manifold = *job.manifold;
        found.widths = widths->widths;
        found.width_errors = widths->width_errors;
        found.width_ratio = widths->ratio.value_or(sample_summary::unknown);
        if (const double power = manifold.exponent; power != 0) {
            const auto [value, error] = mean_log_volume(samples);
            found.mean_log_volume = {value / power, error / std::abs(power)};
        }
        if (manifold.codes.rows() > 0) {
            found.radius_ratio = radius_ratio(manifold.decode, *widths, manifold.codes, job.runner);
        }
        if (manifold.noise_floor) {
            found.noise_floor_share = manifold.noise_floor(samples);
        }
        if (found.noise_floor_share > 0) {
            found.warnings.push_back(
                text(std::setprecision(3), 100 * found.noise_floor_share,
                     "% of the samples are at the noise floor of the Jacobian, where the density "
                     "is too high; tighten the solver, compute in double, or narrow the region"));
            say(job.options.notices, "warning: ", found.warnings.back());
        }
        if (found.stepping_stones) {
            found.log_total_volume = found.stepping_stones->log_value;
            found.log_total_volume.value += manifold.region_log_volume;
            if (const auto* oval =
                    found.region ? std::get_if<ellipsoid>(&found.region->held()) : nullptr) {
                found.log_total_volume.error =
                    std::hypot(found.log_total_volume.error, oval->log_volume_error());
            }
        }
        measure_shape(found, job, manifold, samples, *widths);
    }
    measure_resolution(found, job, samples, widths);
    return {std::move(found), std::move(samples), widths};
}

} // namespace jeffreys::detail
