#pragma once

#include <jeffreys/core/detail/parse_number.hpp>
#include <jeffreys/run/detail/erased_sampler.hpp>
#include <jeffreys/run/detail/job_control.hpp>
#include <jeffreys/run/detail/job_ends.hpp>
#include <jeffreys/run/detail/output_lock.hpp>
#include <jeffreys/run/detail/resume.hpp>
#include <jeffreys/run/detail/usual_sampler.hpp>
#include <jeffreys/run/stepped_run.hpp>

namespace jeffreys {

struct stepped_run::parts {
    parts(const any_target& target, const any_move& move, const stepped_options& given)
        : options(given),
          stored(given.files.resume && !given.folder.empty() && detail::has_checkpoint(given.folder)
                     ? std::optional(load_checkpoint(checkpoint_path()))
                     : std::nullopt),
          walk(target, move, {.start = rungs(), .time = infinity},
               {.walkers = given.walkers,
                .seed = seed(),
                .allow_few_walkers = given.allow_few_walkers,
                .gather_walkers = false,
                .allow_outside_start = true},
               openmp_executor(1)),
          start(matrix::Zero(1, given.dimension)) {}

    std::filesystem::path checkpoint_path() const {
        return options.folder / detail::checkpoint_name;
    }

    ladder rungs() const {
        detail::require(options.walkers > 0 && options.dimension > 0 &&
                            options.temperatures.value_or(1) <= 1'000'000 / options.walkers,
                        options.walkers, " walkers in ", options.dimension,
                        " dimensions; both must be positive, with a million walkers at most");
        return detail::chosen_ladder(
            {.temperatures = options.temperatures, .hottest = options.hottest}, options.dimension);
    }

    std::uint64_t seed() {
        const auto earlier =
            stored ? detail::parse_number<std::uint64_t>(stored->settings["seed"]) : std::nullopt;
        return options.seed.value_or(earlier.value_or(options.spare_seed));
    }

    detail::run_job job() {
        return detail::job_for(options.folder, walk, start_view, state.plan, options.files);
    }

    void resume(const checkpoint& begun) {
        state = begun.state;
        auto settings = detail::settings_of(job());
        settings["start"] = begun.settings.contains("start") ? begun.settings.at("start") : "";
        detail::require_same_settings(options.folder.string(), begun.settings, settings);
        detail::require_same_density(options.folder.string(), engine_of(walk), state,
                                     options.files.density_tolerance);
        stamp = detail::stamp_of(checkpoint_path());
    }

    /// Takes the lock, and then the folder's chain or its place.
    void open_folder() {
        auto held = std::make_unique<locked>(options);
        const detail::output_folder out(options.folder);
        const bool ours = !stamp.empty() && stamp == detail::stamp_of(checkpoint_path());
        if (stored) {
            detail::require(ours, options.folder.string(),
                            " has been changed by another run; make this sampler anew");
            out.remove_if([](const std::string& name) { return !detail::outlasts_a_resume(name); });
        } else {
            detail::run_job first = job();
            first.options.overwrite = options.files.overwrite || ours;
            const checkpoint begun{state, detail::settings_of(first)};
            detail::first_summary(first, state); // refuses wrong names
            detail::begin_run(first, out, begun);
            stored = begun;
        }
        stamp = detail::stamp_of(checkpoint_path());
        writer.emplace(options.folder, *stored, options.files.checkpoint_interval);
        lock = std::move(held);
    }

    /// Shows the last of every `thin` steps.
    void take_steps(Index count, Index thin,
                    const std::function<void(const sampler_state&)>& keep) {
        const Index done = state.sampling_steps();
        const Index first = done - (state.plan.thin == thin ? done % thin : 0);
        state.plan.steps = first + count * thin;
        sampler_state whole = state;
        try {
            walk.advance(state, [&](const sampler_state& now) {
                if (writer) {
                    (*writer)(now);
                }
                if ((now.sampling_steps() - first) % thin == 0) {
                    whole = now;
                    keep(now);
                }
            });
        } catch (...) {
            state = whole;
            throw;
        }
    }

    void require_steps(Index count, Index thin) const {
        detail::require(state.walkers.size() > 0, "the walkers have no start; give one");
        detail::require(count > 0 && thin > 0 && count <= (Index{1} << 50) / thin, count,
                        " steps, thinned by ", thin, "; both must be positive");
    }

    struct locked {
        explicit locked(const stepped_options& run)
            : lock(detail::output_lock::of_folder(run.folder, run.files.notices)) {}
        detail::output_lock lock;
    };

    stepped_options options;
    std::optional<checkpoint> stored; // if the folder holds the present chain
    detail::erased_sampler walk;
    matrix start;
    matrix_view start_view = start;
    sampler_state state;
    std::string stamp; // of the checkpoint, as this run left it
    bool resumed = stored.has_value();
    std::unique_ptr<locked> lock;
    std::optional<detail::folder_writer> writer;
};

JEFFREYS_INLINE stepped_run::stepped_run(const any_target& target, const any_move& move,
                                         const stepped_options& options)
    : parts_(std::make_unique<parts>(target, move, options)) {
    if (const auto& begun = parts_->stored) {
        parts_->resume(*begun);
    }
}

JEFFREYS_INLINE stepped_run::~stepped_run() = default;

JEFFREYS_INLINE const sampler_state& stepped_run::state() const { return parts_->state; }

JEFFREYS_INLINE void stepped_run::place(const matrix_view& points) {
    const stepped_options& options = parts_->options;
    detail::require(points.rows() == options.walkers && points.cols() == options.dimension,
                    "the start has the shape (", points.rows(), ", ", points.cols(), "); give (",
                    options.walkers, ", ", options.dimension, "), a row for each walker");
    sampler_state placed = parts_->walk.begin(points, {.warmup = 0, .steps = 1});
    sampler_state& now = parts_->state;
    if (now.walkers.size() == 0) {
        now = std::move(placed);
    } else {
        now.walkers = std::move(placed.walkers);
        now.evaluations += placed.evaluations;
    }
}

JEFFREYS_INLINE void stepped_run::advance(Index count, Index thin,
                                          const std::function<void(const sampler_state&)>& keep) {
    parts& run = *parts_;
    run.require_steps(count, thin);
    if (!run.options.folder.empty() && !run.stored) { // its chain begins here
        run.state.plan.warmup = run.state.step;
    }
    if (run.state.sampling_steps() == 0 && !run.stored) {
        run.state.plan.thin = thin;
    }
    if (!run.options.folder.empty()) {
        detail::require(thin == run.state.plan.thin, "the chain in ", run.options.folder.string(),
                        " keeps one step in ", run.state.plan.thin,
                        ", and cannot change to one in ", thin);
        if (!run.writer) {
            run.open_folder();
        }
    }
    run.take_steps(count, thin, keep);
}

JEFFREYS_INLINE void stepped_run::skip(Index steps) {
    parts& run = *parts_;
    run.require_steps(steps, 1);
    detail::require(!run.stored, "the chain in ", run.options.folder.string(),
                    " cannot leave out steps; skip them before the first that is kept");
    run.take_steps(steps, 1, [](const sampler_state& /*now*/) {});
}

JEFFREYS_INLINE void stepped_run::forget() {
    parts& run = *parts_;
    detail::require(!run.resumed || run.options.files.overwrite,
                    "that would replace the chain that was resumed from ",
                    run.options.folder.string(), "; to allow it, give --overwrite");
    save(false);
    run.stored.reset();
    run.state.plan.warmup = run.state.step;
}

JEFFREYS_INLINE void stepped_run::save(bool judged) {
    parts& run = *parts_;
    if (!run.writer) {
        return;
    }
    const auto lock = std::move(run.lock);
    try {
        run.writer->save(run.state);
    } catch (...) {
        run.writer.reset();
        throw;
    }
    const checkpoint saved = run.stored.emplace(run.writer->saved());
    run.writer.reset();
    run.stamp = detail::stamp_of(run.checkpoint_path());
    detail::run_job job = run.job();
    sample_summary summary = detail::first_summary(job, run.state);
    summary.stopped_by = stop_reason::steps;
    summary.seconds = saved.seconds;
    if (judged) {
        job.heeds_signals = run.options.stop_on_signal;
        const detail::job_control control(job.heeds_signals);
        detail::measure_folder(job, run.options.folder, std::move(summary));
    } else {
        detail::count_run(summary, job, run.state);
        detail::leave_unmeasured(summary);
        detail::write_json(run.options.folder / detail::summary_name,
                           detail::with_json(summary).contents);
    }
}

} // namespace jeffreys
