#pragma once

#include <jeffreys/run/detail/carry_out.hpp>
#include <jeffreys/run/detail/folder_writer.hpp>
#include <jeffreys/run/detail/job_control.hpp>
#include <jeffreys/run/detail/job_ends.hpp>
#include <jeffreys/run/detail/measure.hpp>
#include <jeffreys/run/detail/output_lock.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/resume.hpp>
#include <jeffreys/run/detail/run_marks.hpp>
#include <jeffreys/run/job_monitor.hpp>
#include <jeffreys/run/run_summary.hpp>

#include <array>
#include <iomanip>

namespace jeffreys::detail {

inline std::string size_text(double bytes) {
    constexpr std::array units{"bytes", "kB", "MB", "GB", "TB", "PB"};
    std::size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) {
        bytes /= 1000;
    }
    return text(std::setprecision(3), bytes, ' ', units[unit]);
}

inline void show_disk_space(const run_job& job, const std::filesystem::path& folder,
                            const sampler_state& state) {
    double step_bytes = 0;
    for (auto [name, shape] : chain_shapes(state)) {
        shape[0] = sizeof(double);
        step_bytes += static_cast<double>(product(shape));
    }
    const Index steps_left = state.plan.steps / state.plan.thin - state.kept_steps();
    const double needed = step_bytes * static_cast<double>(steps_left);
    const auto available = static_cast<double>(std::filesystem::space(folder).available);
    say(job.options.notices, "The chain needs ", size_text(needed), " of disk space; ",
        size_text(available), " are free.",
        needed > available ? " The disk may fill before the last step: thin the chain." : "");
}

inline checkpoint restore(const run_job& job, const std::filesystem::path& folder) {
    checkpoint stored = load_checkpoint(folder / checkpoint_name);
    require_same_settings(folder.string(), stored.settings, settings_of(job));
    require(job.plan.steps >= stored.state.sampling_steps(), "cannot resume ", folder.string(),
            ": it already has ", stored.state.sampling_steps(), " steps, more than the ",
            job.plan.steps, " asked for; steps count in total, so ask for at least as many");
    require_same_density(folder.string(), job.sampler, stored.state, job.options.density_tolerance);
    for (const auto& [name, shape] : chain_shapes(stored.state)) {
        if (shape[0] > 0) {
            appended_npy::require_rows(folder / name, shape);
        }
    }
    stored.state.plan = job.plan;
    return stored;
}

/// Takes the steps that are left, and hands each to `store` before the observers see it. A step
/// that is interrupted is undone.
template <observer Store>
stop_reason take_steps(const run_job& job, growing_chain& so_far, Store& store) {
    sampler_state whole = so_far.state;
    stopwatch copied;
    try {
        return job.sampler.take_steps(so_far.state, [&](const sampler_state& state) {
            store(state);
            if (job.manifold && job.manifold->kept) {
                job.manifold->kept->settle(state.walkers.points,
                                           state.kept() ? state.walkers_per_rung() : 0);
            }
            so_far.count_steps();
            if (copied.lap(0.01)) {
                whole = state;
            }
            try {
                return job.watch(so_far);
            } catch (const interrupted&) {
                return stop_reason::signal;
            }
        });
    } catch (const interrupted&) {
        so_far.state = whole;
        return stop_reason::signal;
    }
}

inline manifold_run run_in_memory(const run_job& job) {
    const stopwatch started;
    const auto kept = std::make_shared<chain>();
    growing_chain so_far(kept, job.sampler.begin(job.start, job.plan));
    so_far.judge = [&](double target) { return judge_for_target(job, so_far, target); };
    sample_summary summary = first_summary(job, so_far.state);
    (*kept)(so_far.state);
    job.before_steps();
    try {
        summary.stopped_by = take_steps(job, so_far, *kept);
    } catch (density_error& failure) {
        kept->state = so_far.state;
        failure.chain_so_far = kept;
        throw;
    }
    summary.seconds = started.seconds();
    return measure_in_time(job, std::move(summary), {kept, so_far.state},
                           [](const manifold_run& /*run*/) {});
}

/// Opens the folder's run, or begins one there, and samples to its end.
inline sample_summary sample_in_folder(const run_job& job, const output_folder& out) {
    const std::filesystem::path& folder = out.path();
    const bool resuming = job.options.resume && has_checkpoint(folder);
    const checkpoint first =
        resuming ? restore(job, folder)
                 : checkpoint{job.sampler.begin(job.start, job.plan), settings_of(job)};
    const Index last_step = job.plan.warmup + job.plan.steps;
    sample_summary summary = first_summary(job, first.state);
    if (resuming) {
        for (const char* name : reserved_names) {
            out.require_free(name);
        }
        say(job.options.notices, "Resuming ", folder.string(), " at step ", first.state.step,
            " of ", last_step, ".");
    } else {
        begin_run(job, out, first);
        say(job.options.resume ? job.options.notices : nullptr, "Nothing to resume in ",
            folder.string(), ": starting afresh.");
    }
    show_disk_space(job, folder, first.state);
    job.before_steps();

    const bool finished = first.state.step >= last_step;
    if (!finished) {
        out.remove(summary_name);
    }
    const auto writer =
        std::make_shared<folder_writer>(folder, first, job.options.checkpoint_interval);
    growing_chain so_far(writer, first.state);
    so_far.judge = [&](double target) { return judge_for_target(job, so_far, target); };
    if (job.is_met(so_far)) {
        summary.stopped_by = stop_reason::target_ess;
    } else {
        out.remove_if(
            [&](const std::string& name) { return !finished && !outlasts_a_resume(name); });
        try {
            summary.stopped_by = take_steps(job, so_far, *writer);
        } catch (const density_error&) {
            writer->flush(); // the state is in mid-step, so the last checkpoint stands
            throw;
        }
        writer->save(so_far.state);
    }
    summary.seconds = writer->saved().seconds;
    return summary;
}

JEFFREYS_INLINE manifold_run carry_out(const run_job& job) {
    check_plan(job.plan);
    check_criteria(job.options.criteria);
    require(job.start.size() > 0, "there are no starting points; give one row for each walker");
    const keeping_scope keeping(job.manifold ? job.manifold->kept : nullptr);
    if (!job.folder) {
        return run_in_memory(job);
    }
    const std::filesystem::path& folder = *job.folder;
    const auto lock = output_lock::of_folder(folder, job.options.notices);
    if (job.manifold && keeping.kept && job.options.resume) {
        read_kept_outputs(output_folder(folder), job.manifold->map, *keeping.kept);
    }
    sample_summary summary = sample_in_folder(job, output_folder(folder, job.inputs));
    const interruption_scope unbroken(false);
    manifold_run run = measure_folder(job, folder, std::move(summary));
    if (const matrix kept = keeping.kept ? keeping.kept->table() : matrix(); kept.rows() > 0) {
        output_folder(folder, job.inputs).write_array(kept_outputs_name, kept);
    }
    return run;
}

} // namespace jeffreys::detail
