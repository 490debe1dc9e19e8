#pragma once

// How a run begins in its folder, and how it ends in a summary.

#include <jeffreys/io/detail/region_json.hpp>
#include <jeffreys/io/widths_file.hpp>
#include <jeffreys/run/detail/folder_writer.hpp>
#include <jeffreys/run/detail/measure.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/run_marks.hpp>
#include <jeffreys/run/run_summary.hpp>

namespace jeffreys::detail {

/// What is known before the first step. Wrong names are refused then, and not after the last.
inline sample_summary first_summary(const run_job& job, const sampler_state& state) {
    sample_summary summary = job.known;
    summary.parameter_names =
        names_or_numbers(job.options.parameter_names, state.chain_dimension(), "x");
    summary.blob_names =
        names_or_numbers(job.options.blob_names, state.walkers.tempered.blobs.cols(), "blob");
    return summary;
}

/// Replaces the folder's earlier run, if it may, by the first checkpoint of this one.
inline void begin_run(const run_job& job, const output_folder& out, const checkpoint& first) {
    std::vector<std::string> growing;
    for (const auto& file : chain_shapes(first.state)) {
        growing.push_back(file.first);
    }
    std::vector<std::string> names(reserved_names.begin(), reserved_names.end());
    names.insert(names.end(), growing.begin(), growing.end());
    names.insert(names.end(), job.other_outputs.begin(), job.other_outputs.end());
    if (job.manifold && job.manifold->kept) {
        names.emplace_back(kept_outputs_name);
    }
    out.claim("run", names, job.options.overwrite,
              has_checkpoint(out.path()) ? "resume it (--resume), "
                                         : "it has no checkpoint to resume from, so ");
    out.begin("run", growing);
    save_checkpoint(out.path() / checkpoint_name, first);
}

inline void leave_unmeasured(sample_summary& summary) {
    summary.stopped_by = stop_reason::signal;
    summary.verdict.reasons = {
        "not measured: a signal came before the chain was judged; resume the run"};
}

/// Measures a run and lets `save` write what it found, unless a signal cuts that short.
inline manifold_run measure_in_time(const run_job& job, sample_summary summary,
                                    const any_chain& samples,
                                    const std::function<void(const manifold_run&)>& save) {
    count_run(summary, job, samples.state);
    try {
        const interruption_scope scope(job.heeds_signals);
        manifold_run run = measure(job, summary, samples);
        save(run);
        return run;
    } catch (const interrupted&) {
        leave_unmeasured(summary);
        return {std::move(summary), samples, {}};
    }
}

/// Measures the chain that a folder holds, and writes what it finds there.
inline manifold_run measure_folder(const run_job& job, const std::filesystem::path& folder,
                                   sample_summary summary) {
    const auto stored = std::make_shared<const stored_chain>(folder);
    bool measured = false;
    manifold_run run = measure_in_time(
        job, std::move(summary), {stored, stored->state}, [&](const manifold_run& found) {
            if (found.widths) {
                write_widths(folder, *found.widths);
            }
            if (found.chain.steps() > 0) {
                write_autocorrelation(folder / "autocorrelation.npy", found.chain,
                                      found.summary.autocorrelation_times.maxCoeff());
            }
            job.before_summary(found);
            measured = true;
        });
    if (measured || !exists(folder / summary_name)) { // one that is still there is of this chain
        write_json(folder / summary_name, with_json(run.summary).contents);
    }
    return run;
}

} // namespace jeffreys::detail
