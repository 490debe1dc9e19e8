#pragma once

// The model file that training writes, and the checkpoint beside it.

#include <jeffreys/io/detail/safetensors_header.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/io/training_checkpoint.hpp>
#include <jeffreys/run/detail/output_lock.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/training_settings.hpp>
#include <jeffreys/training/detail/resumption.hpp>

namespace jeffreys::detail {

class training_output {
public:
    using setting_map = std::map<std::string, std::string>;

    training_output(const training_job& job, const path_list& inputs)
        : job_(job), checkpoint_(job.out.string() + ".checkpoint"),
          lock_(output_lock::of_file(job.out, job.monitor.notices)) {
        require(job.checkpoint_every >= 0, "--checkpoint-every is ", job.checkpoint_every,
                "; give 0 or a positive number");
        require_distinct(checkpoint_, inputs);
        if (exists(checkpoint_)) {
            require(metadata_of(checkpoint_).contains(training_version_key), checkpoint_.string(),
                    " is not a training checkpoint, and training needs the name; move the file, or "
                    "give another --out");
            require(job.resume || job.overwrite, checkpoint_.string(),
                    " holds unfinished training; add --resume or --overwrite");
        }
        claim_file(job.out, job.overwrite || job.resume, inputs);
        replaced_ = stamp_of(job.out);
    }

    /// The state to go on from, or nothing if the model has been trained to its end.
    std::optional<training_state> open(const setting_map& settings) {
        settings_ = settings;
        if (job_.resume && exists(checkpoint_)) {
            training_state from = load_training(checkpoint_);
            const auto known = from.settings.find(replaced_key);
            require(replaced_.empty() || known == from.settings.end() ||
                        known->second == replaced_ || difference().empty(),
                    job_.out.string(),
                    " has appeared or changed since this training began; move it");
            say(job_.monitor.notices, "Resuming from ", checkpoint_.string(), ".");
            return from;
        }
        if (job_.resume && exists(job_.out)) {
            const std::string found = difference();
            if (found.empty()) {
                say(job_.monitor.notices, job_.out.string(), " is finished already.");
                return std::nullopt;
            }
            require(job_.overwrite, job_.out.string(), " exists with no checkpoint to resume, and ",
                    found, "; give --overwrite to train it anew");
        }
        say(job_.resume ? job_.monitor.notices : nullptr,
            "There is nothing to resume, so training starts afresh.");
        return training_state{};
    }

    void save(training_state state) const {
        state.settings[replaced_key] = replaced_;
        save_training(checkpoint_, state);
    }

    /// The model keeps its settings, so that a resume can tell that it is this job's.
    void finish(const model& result) const {
        tensor_file file = model_tensors(job_.out, result);
        for (const auto& [name, value] : settings_) {
            file.metadata[setting_prefix + name] = value;
        }
        write_safetensors(job_.out, file);
        remove(checkpoint_);
    }

private:
    static constexpr const char* replaced_key = "jeffreys.replaces";
    static constexpr const char* setting_prefix = "jeffreys.training.";

    /// Empty for a file of another kind.
    static setting_map metadata_of(const std::filesystem::path& path) {
        try {
            return safetensors_header(path).metadata();
        } catch (const input_error&) {
            return {};
        }
    }

    /// How the model file differs from what this job would write; empty if it does not.
    std::string difference() const {
        setting_map stored = metadata_of(job_.out);
        if (!stored.contains("jeffreys.format_version")) {
            return "it is not a model that training wrote";
        }
        if (!stored.contains(text(setting_prefix, "seed"))) { // release 0.1.0 stored no settings
            return has_planned_sizes(load_model(job_.out)) ? "" : "its sizes differ";
        }
        for (const auto& [name, value] : settings_) {
            if (const std::string& was = stored[setting_prefix + name]; was != value) {
                return text("its ", name, " was ", escaped(was), ", and is now ", value);
            }
        }
        return {};
    }

    bool has_planned_sizes(const model& found) const {
        Index k = 0; // the decoder begins with this job's layers, also after a reduction
        return found.encoder &&
               std::all_of(job_.options.sizes.rbegin(), job_.options.sizes.rend(), [&](Index size) {
                   return k < found.decoder.layer_count() &&
                          found.decoder.layer(k++).weight.cols() == size;
               });
    }

    const training_job& job_;
    std::filesystem::path checkpoint_;
    output_lock lock_;
    std::string replaced_; // the stamp of the file that the model may replace
    setting_map settings_;
};

} // namespace jeffreys::detail
