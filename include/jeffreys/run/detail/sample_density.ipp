#pragma once

#include <jeffreys/io/npy.hpp>
#include <jeffreys/run/detail/carry_out.hpp>
#include <jeffreys/run/detail/erased_sampler.hpp>
#include <jeffreys/run/detail/job_control.hpp>
#include <jeffreys/run/detail/usual_sampler.hpp>
#include <jeffreys/run/sample_density.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/stop_at_ess.hpp>

namespace jeffreys {
namespace detail {

inline void require_density_options(const sample_options& options) {
    require(!options.data && !options.rank && options.exponent == 1 &&
                options.noise == noise_model::gaussian,
            "--data, --rank, --exponent and --noise are for decoders; leave them out");
    require(std::ranges::count(move_names, options.move) > 0 && options.move != "pivot" &&
                options.move != "guided",
            "a density has no move ", in_quotes(options.move),
            "; give auto, hamiltonian, de, stretch, snooker or walk");
    require(!options.resume || !options.folder.empty(), "a resume needs the run's folder; give it");
}

/// A small ball, which warm-up spreads out. It is folded into the region, if the point is on a
/// wall.
inline matrix scattered(const vector& point, Index walkers, const std::optional<any_region>& area,
                        std::uint64_t seed) {
    random_stream random(seed, ~std::uint64_t{0});
    matrix points(walkers, point.size());
    for (auto row : points.rowwise()) {
        row = point.transpose();
        for (Index i = 0; i < point.size(); ++i) {
            const double step = 1e-4 * (point[i] != 0 ? point[i] : 1) * random.normal();
            row[i] += step;
            row[i] -= area && (*area)(row.transpose()) == -infinity ? 2 * step : 0;
        }
    }
    return points;
}

} // namespace detail

JEFFREYS_INLINE manifold_run sample_density(const any_target& target,
                                            const sample_options& options) {
    using namespace detail;
    require_density_options(options);
    const auto* file = std::get_if<std::filesystem::path>(&options.start);
    matrix points = file != nullptr ? read_npy(*file).values : std::get<matrix>(options.start);
    require(points.size() > 0, "there is no start; give one point, or a row for each walker");
    const Index dimension = points.cols();
    const auto area = given_region(options.region, dimension, {}, "a density has none");
    require(!area || target.reference().cost == reference_cost::flat,
            "the density has both a prior and a region; give one of them");
    const any_target sampled = area ? any_target(posterior(*area, target.tempered())) : target;

    const bool by_paths = options.move == "auto" ? sampled.reference().differentiable() &&
                                                       sampled.tempered().differentiable()
                                                 : options.move == "hamiltonian";
    const hamiltonian_options paths{.target_acceptance = options.target_acceptance.value_or(
                                        hamiltonian_options{}.target_acceptance)};
    const Index usual_walkers = by_paths ? hamiltonian_walkers : ensemble_walkers(dimension);
    const Index walkers =
        options.walkers.value_or(points.rows() > 1 ? points.rows() : usual_walkers);
    const adaptive_ladder rungs{.start = chosen_ladder(options, dimension),
                                .time = options.adapt_ladder ? adaptive_ladder{}.time : infinity};
    require(walkers > 0 && walkers <= 1'000'000 / rungs.betas().size(), walkers,
            " walkers; give 1 or more, within the limit of a million on all rungs");
    if (points.rows() == 1) {
        points = scattered(points.row(0), walkers, area, options.seed);
    }
    erased_sampler walk(
        sampled,
        by_paths ? any_move(hamiltonian_move(paths))
                 : ensemble_move_named(options.move == "auto" ? "de" : options.move, dimension),
        rungs, {.walkers = walkers, .seed = options.seed, .failures = options.failures},
        openmp_executor(options.threads.value_or(1)));

    const run_plan usual = by_paths ? run_plan{} : ensemble_plan(dimension);
    const Index patience = options.target_ess < infinity ? 10 : 1;
    const run_plan plan{options.warmup.value_or(usual.warmup),
                        options.steps.value_or(patience * usual.steps), options.thin};
    const job_control control(options.stop_on_signal, options.wall_time, options.checkpoint_every);
    const progress_function sampling = stage_of(options.monitor, "sampling");
    const auto watch = [&](const sampler_state& state) {
        sampling(state.step, plan.warmup + plan.steps);
        return options.observer && options.observer(state) ? stop_reason::observer
                                                           : control.reason();
    };
    const stop_at_ess enough(options.target_ess);
    const matrix_view start = points;
    run_job job = job_for(options.folder.empty() ? std::nullopt : std::optional(options.folder),
                          walk, start, plan, folder_options_of(options), watch, enough);
    job.heeds_signals = options.stop_on_signal;
    job.inputs = {file != nullptr ? *file : ""};
    return carry_out(job);
}

} // namespace jeffreys
