#pragma once

// The folder of a regression. It holds a checkpoint until it holds a summary.

#include <jeffreys/io/detail/text_lists.hpp>
#include <jeffreys/io/npy.hpp>
#include <jeffreys/run/detail/folder_layout.hpp>
#include <jeffreys/run/detail/output_lock.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/regression_checkpoint.hpp>
#include <jeffreys/run/detail/regression_data.hpp>
#include <jeffreys/run/regression_settings.hpp>

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace jeffreys::detail {

class regression_output {
public:
    regression_output(const regression_job& job, const json& settings, const regression_data& data)
        : job_(job), lock_(output_lock::of_folder(job.folder, job.monitor.notices)),
          folder_(job.folder, {job.train, job.test}), state_{settings} {
        const auto written = folder_.written();
        const bool unfinished = written.contains(checkpoint_file);
        if (job.resume && written.contains(summary_name)) {
            folder_.claim(kind, {}, true);
            summary_ = json::parse(read_file(job.folder / summary_name, Index{1} << 28));
            require_same(*summary_);
            if (!summary_->contains("data_hash")) {
                require_same_tables(*summary_, data, written);
            }
            folder_.remove(checkpoint_file);
            say(job.monitor.notices, job.folder.string(), " is finished already.");
            warn_of_uncompared(*summary_);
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
        require_resumable(differences.empty(), differences);
    }

    /// As far as the names in such a summary, and the copies that its report drew from, can tell.
    void require_same_tables(const json& stored, const regression_data& data,
                             const std::set<std::string>& written) const {
        for (const auto& [key, now] :
             {std::pair("input_names", &data.input_names), {"target_names", &data.target_names}}) {
            json given = json::array();
            for (const std::string& name : *now) {
                given.push_back(valid_utf8(name));
            }
            const json was = stored.value(key, given);
            require_resumable(was == given,
                              text(key, " was ", was.dump(), " and is now ", given.dump()));
        }
        for (const auto& [name, now] : {std::pair("overview/inputs.npy", &data.inputs),
                                        {"overview/targets.npy", &data.targets},
                                        {"overview/test_targets.npy", &data.test_targets}}) {
            if (written.contains(name)) {
                const matrix was = read_npy(job_.folder / name).values;
                require_resumable(std::equal(was.data(), was.data() + was.size(), now->data(),
                                             now->data() + now->size()),
                                  text("the tables hold other numbers than ", name));
            }
        }
    }

    void warn_of_uncompared(const json& stored) const {
        std::vector<std::string> absent;
        for (const auto& setting : state_.settings.items()) {
            if (!stored.contains(setting.key())) {
                absent.push_back(setting.key());
            }
        }
        say(absent.empty() ? nullptr : job_.monitor.notices, "warning: the summary in ",
            job_.folder.string(), " lacks ", join_list(absent),
            ", so the tables and flags could not be compared in full; if they differ, fit again "
            "with --overwrite");
    }

    void require_resumable(bool same, const std::string& difference) const {
        require(same, "cannot resume ", job_.folder.string(), ": ", difference,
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
