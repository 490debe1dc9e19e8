#pragma once

#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/run/detail/carry_out.hpp>
#include <jeffreys/run/detail/folder_layout.hpp>
#include <jeffreys/run/detail/guide_trial.hpp>
#include <jeffreys/run/detail/job_control.hpp>
#include <jeffreys/run/detail/model_copy.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/resume.hpp>
#include <jeffreys/run/detail/run_marks.hpp>
#include <jeffreys/run/detail/sample_problem.hpp>
#include <jeffreys/run/detail/sampler_choice.hpp>
#include <jeffreys/run/detail/starting_points.hpp>
#include <jeffreys/run/detail/volume_choice.hpp>
#include <jeffreys/run/sample_manifold.hpp>
#include <jeffreys/sampling/stop_at_ess.hpp>

#include <bit>

namespace jeffreys::detail {

/// As many log volumes as take about four billion multiplications. A unit costs as much as some
/// hundreds of weights.
template <std::floating_point Scalar>
Index cheap_draws(const network<Scalar>& map) {
    Index weights = 0;
    for (Index k = 0; k < map.layer_count(); ++k) {
        const auto weight = map.layer(k).weight;
        weights += weight.size() + 256 * weight.rows();
    }
    return std::max<Index>(256, (Index{1} << 32) / (weights * (map.input_size() + 1)));
}

inline path_list inputs_of(const known_model& model, const sample_options& options) {
    const auto* start = std::get_if<std::filesystem::path>(&options.start);
    path_list inputs = options.data ? options.data->files : path_list();
    inputs.insert(inputs.end(), {options.model_path, start != nullptr ? *start : ""});
    inputs.insert(inputs.end(), model.files.begin(), model.files.end());
    return inputs;
}

inline Index rank_of(const checkpoint& begun) {
    const Index dimension = begun.state.dimension();
    const auto rank = begun.settings.find("--rank");
    return rank != begun.settings.end() ? parse_number<Index>(rank->second).value_or(dimension)
                                        : dimension;
}

/// Tells a job what it samples, for its checkpoint, its verdict and its summary.
inline void describe_target(run_job& job, manifold_view& manifold, const known_model& model,
                            const volume_choice& volume, const any_decoder& sampled) {
    const Index rank = volume.options.rank.value_or(sampled.input_size());
    job.known.volume = volume.options;
    job.known.model = record_of(model);
    job.known.warnings = model.warnings;
    if (!volume.warning.empty()) {
        job.known.warnings.push_back(volume.warning);
    }
    job.pinned = pinned_model(job.known.model, volume.options, sampled.input_size());
    if (!job.known.model.fingerprint.empty()) {
        // The model is pinned, so the density may differ by the kernel's own rounding.
        job.options.density_tolerance = 4e-3 * std::max(1.0, std::abs(volume.options.exponent));
    }
    manifold.rank = rank;
    manifold.exponent = volume.options.exponent;
    manifold.fault = volume.fault;
    if (!with_network(model.decoder,
                      [&](const auto& net) { manifold.cheap_jacobians = cheap_draws(net); })) {
        manifold.cheap_jacobians = cheap_jacobians(model.decoder);
    }
    if (sampled.jacobian_accuracy() > 0) {
        manifold.noise_floor = [&sampled, rank](const any_chain& samples) {
            return noise_floor_share(sampled, samples, rank);
        };
    }
}

/// Ends the run of a guide that has lost its trial, and says what takes its place.
struct guide_dropped : std::exception {
    explicit guide_dropped(sample_options rival)
        : next(std::make_shared<sample_options>(std::move(rival))) {}

    std::shared_ptr<const sample_options> next;
};

inline manifold_run sample_once(const sample_problem& problem, sample_options options,
                                const job_control& control, const executor_view& runner) {
    const std::filesystem::path& folder = options.folder;
    const any_decoder& map = problem.model.decoder;

    const bool resuming = options.resume && has_checkpoint(folder);
    std::optional<Index> first_rank;
    std::optional<std::string> first_move;
    bool began_on_trial = false;
    bool past_warmup = false;
    if (resuming) {
        const checkpoint begun = load_checkpoint(folder / checkpoint_name);
        first_move = keep_choices(options, begun);
        began_on_trial = begun.settings.contains("guide");
        past_warmup = begun.state.step >= begun.state.plan.warmup;
        first_rank = std::min(rank_of(begun), map.input_size());
    }
    const volume_choice volume(problem.model, {options.rank, options.exponent, options.noise},
                               problem.region, problem.likely_starts(), first_rank);
    const any_decoder sampled = with_volume(map, volume.options);
    const decoder_cost cost(map, sampled, options.exponent);

    const Index given = problem.start.points.rows();
    const sampler_choice choice(options, map, sampled, problem.region, given, first_move);
    const bool on_trial = choice.is_guided() && (resuming ? began_on_trial : choice.on_trial);
    const adaptive_ladder ladder = choice.rungs();
    const Index rungs = ladder.betas().size();
    const Index walkers = options.walkers.value_or(choice.usual_walkers());
    require(walkers > 0 && walkers <= 1'000'000 / rungs, walkers, " walkers on ", rungs,
            " rungs; give 1 or more, within the limit of a million in all");
    matrix points = problem.starting_points(sampled, volume.options.rank.value_or(map.input_size()),
                                            options, walkers, rungs);
    say(volume.warning.empty() ? nullptr : options.monitor.notices,
        "warning: ", prefix_of(problem.model), volume.warning);
    say(choice.warning.empty() ? nullptr : options.monitor.notices, "warning: ", choice.warning);
    const run_plan plan = choice.plan(cost, walkers, rungs);
    const matrix_view start = points; // a view, so the job sees later changes
    auto walk = sampler(jeffreys_density(sampled, problem.region), choice.move(), ladder,
                        {.walkers = walkers,
                         .seed = options.seed,
                         .failures = options.failures,
                         .gather_walkers = !choice.is_guided(), // a walk goes further for less
                         .check_gradient = false},
                        runner);

    const bool open_ended = choice.is_guided() && !options.steps;
    const progress_function sampling = stage_of(options.monitor, "sampling");
    bool judged = false;
    const auto watch = [&](const sampler_state& state) {
        // A run that ends when it is done seldom gets near its limit.
        const auto likely = std::bit_ceil(static_cast<std::size_t>(state.sampling_steps()) + 512);
        sampling(state.step, state.plan.warmup +
                                 std::min(state.plan.steps, open_ended ? static_cast<Index>(likely)
                                                                       : state.plan.steps));
        if (on_trial && state.step >= state.plan.warmup && !std::exchange(judged, true)) {
            const guide_trial trial(state, choice.has_gradient);
            const bool news = state.step == state.plan.warmup || !trial.is_won();
            say(news ? options.monitor.notices : nullptr, trial.finding(choice.rival()));
            if (!trial.is_won()) {
                throw guide_dropped(choice.options_for(choice.rival()));
            }
        }
        const bool asked = options.observer && options.observer(state);
        return asked ? stop_reason::observer : stop_reason::none;
    };
    const auto limits = [&](const sampler_state& /*state*/) { return control.reason(); };
    const stop_at_ess enough(choice.target_ess(cost));
    run_job job = job_for(folder.empty() ? std::nullopt : std::optional(folder), walk, start, plan,
                          folder_options_of(options), watch, enough, limits);
    job.heeds_signals = options.stop_on_signal;
    job.inputs = inputs_of(problem.model, options);
    job.manifold.emplace(manifold_of(walk, problem.model.codes));
    job.measuring = stage_of(options.monitor, "measuring");
    describe_target(job, *job.manifold, problem.model, volume, sampled);
    if (!choice.warning.empty()) {
        job.known.warnings.push_back(choice.warning);
    }
    if (on_trial) {
        job.pinned["guide"] = "on trial";
    }
    if (const auto& draws = job.manifold->draws) {
        with_network(map, [&](const auto& net) { draws->least = cheap_draws(net); });
        draws->most = affordable(sampling_budget / 10, cost.volume, draws->least, draws->most);
        draws->batch = affordable(task_budget, cost.volume, 1, draws->batch);
        job.pinned["start"] = start_text(start); // the choice of draws turns on rounding
        const Index steps = affordable(sampling_budget / 20, cost.volume, 1, 100 * walkers);
        if (given == 0 && !resuming) {
            start_some_at_draws(points, walkers, draws->for_run(steps), *draws, options.seed);
        }
        if (choice.is_guided()) { // or they would cost half the run
            draws->least = std::max(draws->least, std::max(steps, choice.steps_to_vouch_for()) /
                                                      draws->steps_per_draw);
            draws->steps_per_draw *= 4;
        }
    }

    const auto files = model_files(problem.model, problem.data);
    for (const auto& file : files) {
        job.other_outputs.push_back(file.first);
    }
    job.before_steps = [&] {
        for (const auto& [name, save] : files) { // the model comes last, and a resume keeps them
            const std::string& last = job.known.model.file;
            if (!folder.empty() && (last.empty() || !exists(folder / last)) &&
                !exists(folder / name)) {
                output_folder(folder, job.inputs).write(name, save);
            }
        }
        say(options.monitor.plans, "Region: ", problem.region.description(), "\nSampler: the ",
            choice.name, on_trial && !past_warmup ? " move on trial, " : " move, ", walkers,
            " walkers, ", rungs,
            rungs == 1 ? " temperature"
                       : text(" temperatures up to ", 1 / ladder.betas()[rungs - 1]));
        if (choice.target_ess(cost) != options.target_ess) {
            say(options.monitor.notices, "The run stops once it has converged with ",
                choice.target_ess(cost), " effective samples, or after ", plan.steps,
                " steps. --target-ess and --steps change that.");
        } else if (const run_plan usual = choice.usual_plan();
                   !options.steps && plan.steps < usual.steps) {
            say(options.monitor.notices, "This decoder is costly, so the run is cut to ",
                plan.warmup, " steps of warm-up and ", plan.steps,
                " more. To go on, add --resume and a larger --steps; for the usual length, start "
                "anew with --steps ",
                usual.steps, ".");
        }
    };
    return carry_out(job);
}

JEFFREYS_INLINE manifold_run sample_model(known_model model, sample_options options,
                                          const executor_view& runner) {
    require(options.target_ess > 0, "--target-ess is ", options.target_ess,
            "; give a positive number");
    require(!options.resume || !options.folder.empty(), "a resume needs the run's folder; give it");
    const job_control control(options.stop_on_signal, options.wall_time, options.checkpoint_every);
    const sample_problem problem(std::move(model), options, runner);
    try {
        return sample_once(problem, std::move(options), control, runner);
    } catch (const guide_dropped& dropped) {
        return sample_once(problem, *dropped.next, control, runner);
    }
}

} // namespace jeffreys::detail
