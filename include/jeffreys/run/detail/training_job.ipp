#pragma once

#include <jeffreys/io/training_checkpoint.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/training_job.hpp>
#include <jeffreys/training/reduction.hpp>

#include <chrono>
#include <iomanip>
#include <numeric>

namespace jeffreys {
namespace detail {

inline std::string checkpoint_of(const training_job& job) {
    return job.out.string() + ".checkpoint";
}

inline void claim_training(const training_job& job, const std::filesystem::path& input) {
    const bool unfinished = std::filesystem::exists(checkpoint_of(job));
    require(job.checkpoint_every >= 0, "--checkpoint-every is ", job.checkpoint_every,
            "; give 0 or a positive number");
    require_distinct(job.out, input);
    require(!unfinished || job.resume || job.overwrite, checkpoint_of(job),
            " holds unfinished training; add --resume or --overwrite");
    require(!job.resume || unfinished || !exists(job.out), job.out.string(),
            " exists, and has no checkpoint to resume; give --overwrite to train it anew");
    claim_file(job.out, job.overwrite || job.resume, {});
}

/// Tells the validation error at the end of each layer, and after each tenth of fine-tuning.
inline void show_epoch(const epoch_report& report, const training_job& job) {
    const bool tuning = report.stage == std::ssize(job.options.sizes);
    const bool milestone = report.epoch == report.epochs ||
                           (tuning && report.epoch % divide_up(report.epochs, 10) == 0);
    if (milestone && !std::isnan(report.validation_error)) {
        say(job.monitor.notices, std::setprecision(4),
            tuning ? "fine-tuning" : text("layer ", report.stage + 1), ", epoch ", report.epoch,
            " of ", report.epochs, ": validation error ", report.validation_error);
    }
    stage_of(job.monitor, "training")(report.done, report.total);
}

inline autoencoder train_with_checkpoints(const matrix& examples, const matrix& held_out,
                                          const training_job& job, const executor_view& runner) {
    using clock = std::chrono::steady_clock;
    training_state from;
    if (job.resume && std::filesystem::exists(checkpoint_of(job))) {
        from = load_training(checkpoint_of(job));
        say(job.monitor.notices, "Resuming from ", checkpoint_of(job), ".");
    } else if (job.resume) {
        say(job.monitor.notices, "There is nothing to resume, so training starts afresh.");
    }
    auto saved = clock::now();
    const auto observe = [&](const epoch_report& report) {
        if (std::chrono::duration<double>(clock::now() - saved).count() >= job.checkpoint_every) {
            save_training(checkpoint_of(job), report.state());
            saved = clock::now();
        }
        show_epoch(report, job);
    };
    return train_autoencoder(examples, held_out, job.options, runner, observe, from);
}

/// Saves a model with the codes that `encoder` gives the examples, in single precision like itself.
inline void finish_training(const training_job& job, model result, const network<float>& encoder,
                            matrix examples, const executor_view& runner) {
    std::vector<Index> rows(examples.rows());
    std::iota(rows.begin(), rows.end(), 0);
    result.codes =
        encode_rows(encoder, std::move(examples), rows, runner).cast<float>().cast<double>();
    if (job.options.code.type == activation::kind::sigmoid) {
        result.bounds = box(result.codes.cols(), 0, 1);
    }
    save_model(job.out, result);
    std::filesystem::remove(checkpoint_of(job));
}

} // namespace detail

JEFFREYS_INLINE autoencoder train_to_file(const example_set& data, const training_job& job,
                                          const executor_view& runner) {
    detail::require(job.validation >= 0 && job.validation < 1, "--validation is ", job.validation,
                    "; give a share from 0 to below 1");
    detail::check_options(job.options, data.width);
    detail::claim_training(job, data.name);
    const auto [label, rows] = detail::chosen_rows(data, job.labels, job.expected_label);
    const auto cut = std::ranges::lower_bound(
        rows, std::llround((1 - job.validation) * static_cast<double>(data.size)));
    const auto kind = label ? detail::text(" examples with label ", *label) : " examples";
    detail::require(cut != rows.begin(), data.name, " has no", kind,
                    " to train on; change --label or --validation, or give --all-labels");
    matrix examples = data.read({rows.begin(), cut});
    const matrix held_out = data.read({cut, rows.end()});
    detail::check_training(examples, held_out, job.options, data.name + ": ");
    detail::say(job.monitor.notices, "Training on ", examples.rows(), kind, " from ", data.name,
                ", with ", held_out.rows(), " more for validation.");
    autoencoder trained = detail::train_with_checkpoints(examples, held_out, job, runner);
    detail::finish_training(
        job, {.decoder = trained.decoder, .encoder = trained.encoder, .label = label},
        trained.encoder, std::move(examples), runner);
    return trained;
}

JEFFREYS_INLINE autoencoder reduce_to_file(const model& outer, const std::filesystem::path& source,
                                           const training_job& job, const executor_view& runner) {
    detail::claim_training(job, source);
    if (!outer.encoder || outer.codes.size() == 0) {
        detail::refuse(
            source.string(),
            " lacks an encoder or codes, and a reduction needs both; `jeffreys train` stores them");
    }
    matrix inputs = reduction_inputs(*outer.encoder, outer.codes);
    detail::check_training(inputs, matrix(), job.options, source.string() + ": ");
    detail::require(job.options.sizes.back() < inputs.cols(), "a reduction of ", inputs.cols(),
                    " dimensions to ", job.options.sizes.back(), "; give --sizes a smaller code");
    detail::say(job.monitor.notices, "Training on the ", inputs.rows(), " codes of ",
                source.string(), ".");
    const autoencoder inner = detail::train_with_checkpoints(inputs, matrix(), job, runner);
    autoencoder whole = nest_reduction(*outer.encoder, outer.decoder, inner);
    detail::finish_training(
        job, {.decoder = whole.decoder, .encoder = whole.encoder, .label = outer.label},
        inner.encoder, std::move(inputs), runner);
    return whole;
}

} // namespace jeffreys
