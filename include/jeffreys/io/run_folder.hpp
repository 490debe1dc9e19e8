#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/checkpoint.hpp>
#include <jeffreys/io/folder_layout.hpp>
#include <jeffreys/io/folder_writer.hpp>
#include <jeffreys/io/resume.hpp>
#include <jeffreys/io/run_summary.hpp>
#include <jeffreys/io/stored_chain.hpp>
#include <jeffreys/sampling/sampler.hpp>

#include <array>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

namespace jeffreys {

struct folder_options {
    bool resume = false; ///< Go on from the folder's checkpoint, or start afresh if it has no run.
    bool overwrite = false; ///< Replace an earlier run, unless it is being resumed.
    std::vector<std::string> parameter_names{};
    std::vector<std::string> blob_names{};
    std::chrono::duration<double> checkpoint_interval = std::chrono::seconds(30);
    /// How far the stored walkers' log densities may have moved at a resume, relative to their
    /// size.
    double density_tolerance = 1e-9;
    std::ostream* notices =
        &std::clog; ///< For the disk space, and what a resume found; may be null.
};

namespace detail {

inline std::string size_text(double bytes) {
    constexpr std::array units{"bytes", "kB", "MB", "GB", "TB", "PB"};
    std::size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) {
        bytes /= 1000;
    }
    return text(std::setprecision(3), bytes, ' ', units[unit]);
}

/// A run that holds its folder's lock, from its start or its checkpoint to its summary.
template <any_sampler Sampler>
class folder_run {
public:
    folder_run(std::filesystem::path folder, Sampler& some, const matrix_view& start,
               const run_plan& plan, folder_options options, setting_list settings = {})
        : folder_(std::move(folder)), sampler_(some), options_(std::move(options)), lock_(folder_) {
        check_plan(plan);
        require(start.size() > 0, "there are no starting points; give one row for each walker");
        settings.merge(settings_of(some, start, plan));
        const bool resuming = options_.resume && exists(folder_ / checkpoint_name);
        progress_ =
            resuming ? restore(plan, settings) : checkpoint{some.begin(start, plan), settings};
        options_.parameter_names = names_or_numbers(options_.parameter_names, start.cols(), "x");
        options_.blob_names = names_or_numbers(
            options_.blob_names, progress_.state.walkers.tempered.blobs.cols(), "blob");
        if (!resuming) {
            make_way(folder_, options_.overwrite);
            save_checkpoint(folder_ / checkpoint_name, progress_);
        }
        if (resuming) {
            notify("Resuming ", folder_.string(), " at step ", progress_.state.step, " of ",
                   plan.warmup + plan.steps, ".");
        } else if (options_.resume) {
            notify("Nothing to resume in ", folder_.string(), ": starting afresh.");
        }
        show_disk_space();
    }

    const std::vector<std::string>& parameter_names() const { return options_.parameter_names; }

    template <observer_of<folder_writer>... Observers>
    void advance(Observers&... observers) {
        sampler_state& state = progress_.state;
        const bool finished = state.step >= state.plan.warmup + state.plan.steps;
        if (!finished) {
            remove(folder_ / "summary.json");
        }
        folder_writer writer(folder_, progress_, options_.checkpoint_interval);
        if ((has_met_target(observers, writer) || ...)) {
            stopped_by_ = stop_reason::target_ess;
            return;
        }
        if (!finished) {
            remove_derived(folder_);
        }
        try {
            stopped_by_ = sampler_.advance(state, writer, watching(writer, observers)...);
        } catch (const density_error&) {
            writer.flush(); // the state is in mid-step, so the last checkpoint stands
            throw;
        }
        writer.save();
    }

    run_summary summarise(const stored_chain& stored, const verdict& found) const {
        run_summary summary{found, stopped_by_,
                            describe_run(folder_, progress_, stored, found, stopped_by_)};
        summary.contents["parameter_names"] = options_.parameter_names;
        summary.contents["blob_names"] = options_.blob_names;
        const auto& reference = sampler_.target().reference();
        if constexpr (std::convertible_to<decltype(reference), any_region>) {
            summary.contents["region"] = region_to_json(reference);
        } else if constexpr (requires { reference.description(); }) {
            summary.contents["region"] = {{"kind", "custom"},
                                          {"description", reference.description()}};
        }
        return summary;
    }

    void write(const run_summary& summary) const {
        replace_file(folder_ / "summary.json",
                     summary.contents.dump(2, ' ', false, json::error_handler_t::replace) + '\n');
    }

private:
    checkpoint restore(const run_plan& plan, const setting_list& settings) const {
        checkpoint stored = load_checkpoint(folder_ / checkpoint_name);
        require_same_settings(folder_.string(), stored.settings, settings);
        require(plan.steps >= stored.state.sampling_steps(), "cannot resume ", folder_.string(),
                ": it already has ", stored.state.sampling_steps(), " steps, more than the ",
                plan.steps, " asked for; steps count in total, so ask for at least as many");
        require_same_density(folder_.string(), sampler_, stored.state, options_.density_tolerance);
        for (const auto& [name, shape] : chain_shapes(stored.state)) {
            if (shape[0] > 0) {
                appended_npy::require_rows(folder_ / name, shape);
            }
        }
        stored.state.plan = plan;
        return stored;
    }

    /// A run that stopped at its effective sample size stays stopped when its job is run again.
    template <observer_of<folder_writer> Observer>
    bool has_met_target(Observer& watcher, const folder_writer& writer) const {
        if constexpr (requires { watcher.is_met(writer.state, writer); }) {
            return watcher.is_met(writer.state, writer);
        } else {
            return false;
        }
    }

    void show_disk_space() const {
        const sampler_state& state = progress_.state;
        double step_bytes = 0;
        for (auto [name, shape] : chain_shapes(state)) {
            shape[0] = sizeof(double);
            step_bytes += static_cast<double>(product(shape));
        }
        const Index steps_left = state.plan.steps / state.plan.thin - state.kept_steps();
        const double needed = step_bytes * static_cast<double>(steps_left);
        const auto available = static_cast<double>(std::filesystem::space(folder_).available);
        notify("The chain needs ", size_text(needed), " of disk space; ", size_text(available),
               " are free.",
               needed > available ? " The disk may fill before the last step: thin the chain."
                                  : "");
    }

    template <printable... Parts>
    void notify(const Parts&... parts) const {
        if (options_.notices != nullptr) {
            *options_.notices << text(parts...) << '\n' << std::flush;
        }
    }

    std::filesystem::path folder_;
    Sampler& sampler_;
    folder_options options_;
    folder_lock lock_;
    checkpoint progress_;
    stop_reason stopped_by_ = stop_reason::none;
};

} // namespace detail

/// Runs a sampler in flat memory, streaming its chain to a folder that `jeffreys report` can draw.
/// However the run is cut short, a resume ends with the same bytes as an unbroken one.
template <detail::any_sampler Sampler, observer_of<detail::folder_writer>... Observers>
run_summary run_to_folder(const std::filesystem::path& folder, Sampler& some,
                          const matrix_view& start, const run_plan& plan,
                          const folder_options& options = {}, Observers&&... observers) {
    detail::folder_run run(folder, some, start, plan, options);
    run.advance(observers...);
    const stored_chain stored(folder);
    run_summary summary = run.summarise(stored, diagnose(stored, run.parameter_names()));
    run.write(summary);
    return summary;
}

} // namespace jeffreys
