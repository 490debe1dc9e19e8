#pragma once

// The model file that training writes, and the checkpoint beside it.

#include <jeffreys/io/model_file.hpp>
#include <jeffreys/io/training_checkpoint.hpp>
#include <jeffreys/run/detail/output_lock.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/run_marks.hpp>
#include <jeffreys/run/training_settings.hpp>
#include <jeffreys/training/detail/resumption.hpp>

namespace jeffreys::detail {

class training_output {
public:
    using setting_map = std::map<std::string, std::string>;

    training_output(const training_job& job, const path_list& inputs)
        : job_(job), checkpoint_(job.out.string() + ".checkpoint"),
          lock_(output_lock::of_file(job.out, job.monitor.notices)) {
        require_distinct(checkpoint_, inputs);
        if (exists(checkpoint_)) {
            require(has_metadata(checkpoint_, training_version_key), checkpoint_.string(),
                    " is not a training checkpoint, and training needs the name; move the file, or "
                    "give another --out");
            require(job.resume || job.overwrite, checkpoint_.string(),
                    " holds unfinished training; add --resume or --overwrite");
        }
        replaced_ = claim_file(job.out, job.overwrite || job.resume, inputs);
    }

    /// The state to go on from, or nothing if the model has been trained to its end.
    std::optional<training_state> open(const matrix& examples) {
        settings_ = training_settings(examples.cast<float>(), job_.options);
        if (job_.resume && exists(checkpoint_)) {
            training_state from = load_training(checkpoint_);
            const auto known = from.settings.find(replaced_key); // release 0.1.0 did not say
            require(replaced_.empty() ||
                        (known != from.settings.end() && known->second == replaced_) ||
                        (has_settings() && difference(examples).empty()),
                    job_.out.string(),
                    " is not known to be the file that this training was to replace; move it");
            say(job_.monitor.notices, "Resuming from ", checkpoint_.string(), ".");
            return from;
        }
        if (job_.resume && exists(job_.out)) {
            const std::string found = difference(examples);
            if (found.empty()) {
                say(job_.monitor.notices, job_.out.string(), " is finished already.");
                say(has_settings() ? nullptr : job_.monitor.notices, "warning: ", job_.out.string(),
                    " stores no settings, so its seed, epochs, rates and the like could not be "
                    "compared; if they differ, train it anew with --overwrite");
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
        require_unchanged(job_.out, replaced_);
        write_safetensors(job_.out, file);
        remove(checkpoint_);
    }

private:
    static constexpr const char* replaced_key = "jeffreys.replaces";
    static constexpr const char* setting_prefix = "jeffreys.training.";

    /// Release 0.1.0 stored none.
    bool has_settings() const {
        return has_metadata(job_.out, text(setting_prefix, "seed").c_str());
    }

    /// How the model file differs from what this job would write; empty if it does not.
    std::string difference(const matrix& examples) const {
        setting_map stored = metadata_of(job_.out).value_or(setting_map());
        if (!stored.contains(model_mark)) {
            return "it is not a model that training wrote";
        }
        if (!has_settings()) {
            return visible_difference(load_model(job_.out), examples);
        }
        for (const auto& [name, value] : settings_) {
            if (const std::string& was = stored[setting_prefix + name]; was != value) {
                return text("its ", name, " was ", escaped(was), ", and is now ", value);
            }
        }
        return {};
    }

    /// What the layers and the codes show.
    std::string visible_difference(const model& found, const matrix& examples) const {
        const autoencoder_options& options = job_.options;
        const network<float>& decoder = found.decoder;
        Index k = 0; // the decoder begins with this job's layers, also after a reduction
        const auto comes_next = [&](Index size) {
            ++k;
            return k <= decoder.layer_count() && decoder.layer(k - 1).weight.cols() == size;
        };
        if (!found.encoder ||
            !std::all_of(options.sizes.rbegin(), options.sizes.rend(), comes_next) ||
            decoder.layer(k - 1).weight.rows() != examples.cols()) {
            return "its sizes differ";
        }
        if (found.codes.rows() != examples.rows()) {
            return text("it has the codes of ", found.codes.rows(), " examples, not ",
                        examples.rows());
        }
        if (k < decoder.layer_count()) { // a reduction's encoder takes other inputs than these
            return {};
        }
        const auto differs = [](const network<float>& net, Index layer, const activation& wanted) {
            return to_string(net.layer(layer).function) != to_string(wanted);
        };
        if (differs(decoder, k - 1, options.output) ||
            (k > 1 && differs(decoder, 0, options.hidden)) ||
            differs(*found.encoder, found.encoder->layer_count() - 1, options.code)) {
            return "its activations differ";
        }
        for (Index i = 0; i < examples.rows(); i += divide_up(examples.rows(), 100)) {
            const matrix code = found.encoder->outputs(examples.row(i));
            if ((code - found.codes.row(i)).norm() > 1e-3 * (1 + code.norm())) {
                return "its codes are those of other data";
            }
        }
        return {};
    }

    const training_job& job_;
    std::filesystem::path checkpoint_;
    output_lock lock_;
    std::string replaced_; // the stamp of the file that the model may replace
    setting_map settings_;
};

} // namespace jeffreys::detail
