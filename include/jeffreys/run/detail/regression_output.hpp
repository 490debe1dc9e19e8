#pragma once

// The folder of a regression. It holds a checkpoint until it holds a summary.

#include <jeffreys/run/detail/folder_layout.hpp>
#include <jeffreys/run/detail/output_lock.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/regression_checkpoint.hpp>
#include <jeffreys/run/regression_settings.hpp>

#include <optional>
#include <string>
#include <vector>

namespace jeffreys::detail {

class regression_output {
public:
    regression_output(const regression_job& job, const json& settings)
        : job_(job), lock_(output_lock::of_folder(job.folder, job.monitor.notices)),
          folder_(job.folder, {job.train, job.test}), state_{settings} {
        const auto written = folder_.written();
        const bool unfinished = written.contains(checkpoint_file);
        if (job.resume && written.contains(summary_name)) {
            folder_.claim(kind, {}, true);
            summary_ = json::parse(read_file(job.folder / summary_name, Index{1} << 28));
            require_same(*summary_);
            folder_.remove(checkpoint_file);
            say(job.monitor.notices, job.folder.string(), " is finished already.");
            return;
        }
        // Without a summary, any results are those of a job that was cut short as it wrote them.
        folder_.claim(kind, names(), job.overwrite || job.resume,
                      unfinished ? "go on with it (--resume), " : "");
        if (job.resume && unfinished) {
            regression_checkpoint stored = load_regression(job.folder / checkpoint_file);
            require_same(stored.settings);
            state_ = std::move(stored);
            begun_ = true;
            say(job.monitor.notices, "Resuming from ", (job.folder / checkpoint_file).string(),
                ".");
        } else if (job.resume) {
            say(job.monitor.notices,
                "There is nothing to resume, so the regression starts afresh.");
        }
    }

    /// Nothing until the predictions are all written.
    const std::optional<json>& summary() const { return summary_; }
    regression_checkpoint& state() { return state_; }

    /// An earlier regression goes only now, so that a job that is refused leaves it whole.
    const output_folder& folder() {
        if (!std::exchange(begun_, true) && !summary_) {
            folder_.begin(kind);
        }
        return folder_;
    }

    void save() {
        const interruption_scope unbroken(false);
        const tensor_file file = regression_tensors(state_);
        Index values = 0;
        for (const auto& entry : file.tensors) {
            values += entry.second.values.size();
        }
        if (values > max_values_in_memory) {
            say(job_.monitor.notices, "warning: a checkpoint of ", values,
                " numbers could not be read again, so it is not written");
            return;
        }
        folder().write(checkpoint_file,
                       [&](const std::filesystem::path& path) { write_safetensors(path, file); });
    }

    void finish(const json& summary) {
        folder().write(summary_name,
                       [&](const std::filesystem::path& path) { write_json(path, summary); });
        summary_ = summary;
        folder_.remove(checkpoint_file);
    }

private:
    static constexpr const char* kind = "regression";
    static constexpr const char* checkpoint_file = "regression.checkpoint";

    std::vector<std::string> names() const {
        std::vector<std::string> all{summary_name, checkpoint_file,     "mean.npy",
                                     "sd.npy",     "predictive_sd.npy", "trace.npy"};
        if (job_.overview) {
            all.insert(all.end(),
                       {"overview/grid.npy", "overview/curves.npy", "overview/inputs.npy",
                        "overview/targets.npy", "overview/test_targets.npy", "report.html"});
        }
        return all;
    }

    /// A summary of release 0.1.0 has only some of the settings.
    void require_same(const json& stored) const {
        std::string differences;
        for (const auto& [key, value] : state_.settings.items()) {
            if (stored.contains(key) && stored[key].dump() != value.dump()) {
                differences += text(differences.empty() ? "" : ", and ", key, " was ",
                                    stored[key].dump(), " and is now ", value.dump());
            }
        }
        require(differences.empty(), "cannot resume ", job_.folder.string(), ": ", differences,
                "; give the same tables and flags, or replace it (--overwrite)");
    }

    const regression_job& job_;
    output_lock lock_;
    output_folder folder_;
    regression_checkpoint state_;
    std::optional<json> summary_;
    bool begun_ = false;
};

} // namespace jeffreys::detail
