#pragma once

#include <jeffreys/run/detail/job_control.hpp>
#include <jeffreys/run/detail/training_output.hpp>
#include <jeffreys/run/training_job.hpp>
#include <jeffreys/training/reduction.hpp>

#include <iomanip>
#include <numeric>

namespace jeffreys {
namespace detail {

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

/// Adds the codes that `encoder` gives the examples, in single precision like the model itself.
inline model with_codes(model result, const network<float>& encoder, matrix examples,
                        const training_job& job, const executor_view& runner) {
    std::vector<Index> rows(examples.rows());
    std::iota(rows.begin(), rows.end(), 0);
    result.codes =
        encode_rows(encoder, std::move(examples), rows, runner).cast<float>().cast<double>();
    if (job.options.code.type == activation::kind::sigmoid) {
        result.bounds = box(result.codes.cols(), 0, 1);
    }
    return result;
}

/// Trains until the job stops, and keeps a checkpoint. `finish` writes the model.
inline training_summary
train_with_checkpoints(const matrix& examples, const matrix& held_out, const training_job& job,
                       training_output& out, const job_control& control,
                       const executor_view& runner,
                       const std::function<autoencoder(const autoencoder&)>& finish) {
    const auto from = out.open(examples);
    if (!from) {
        return {};
    }
    std::optional<training_state> unsaved; // a recent epoch's end, should the next be interrupted
    stopwatch copied;
    stopwatch saved;
    const auto observe = [&](const epoch_report& report) {
        show_epoch(report, job);
        if (report.done < report.total && control.reason() != stop_reason::none) {
            unsaved = report.state();
            control.stop_if_due();
        }
        if (saved.lap(job.checkpoint_every)) {
            unsaved.reset();
            out.save(report.state());
        } else if (copied.lap(0.5) || report.done == report.total) {
            unsaved = report.state();
        }
    };
    training_summary summary;
    const auto save_rest = [&] {
        if (!summary.trained && unsaved) {
            out.save(std::move(*unsaved));
        }
    };
    summary.stopped_by = job_control::until_stopped([&] {
        const autoencoder trained =
            train_autoencoder(examples, held_out, job.options, runner, observe, *from);
        try {
            summary.trained = finish(trained);
        } catch (const input_error&) { // the model cannot be written, which must not cost the work
            save_rest();
            throw;
        }
    });
    save_rest();
    return summary;
}

} // namespace detail

JEFFREYS_INLINE training_summary train_to_file(const example_set& data, const training_job& job,
                                               const executor_view& runner) {
    detail::require(job.validation >= 0 && job.validation < 1, "--validation is ", job.validation,
                    "; give a share from 0 to below 1");
    detail::check_options(job.options, data.width);
    const detail::job_control control(job.stop_on_signal, job.wall_time, job.checkpoint_every);
    detail::training_output out(job, data.files);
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
    const auto finish = [&, chosen = label](const autoencoder& trained) {
        out.finish(detail::with_codes(
            {.decoder = trained.decoder, .encoder = trained.encoder, .label = chosen},
            trained.encoder, std::move(examples), job, runner));
        return trained;
    };
    return detail::train_with_checkpoints(examples, held_out, job, out, control, runner, finish);
}

JEFFREYS_INLINE training_summary reduce_to_file(const model& outer,
                                                const std::filesystem::path& source,
                                                const training_job& job,
                                                const executor_view& runner) {
    const detail::job_control control(job.stop_on_signal, job.wall_time, job.checkpoint_every);
    detail::training_output out(job, {source});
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
    const auto finish = [&, &encoder = *outer.encoder](const autoencoder& inner) {
        autoencoder whole = nest_reduction(encoder, outer.decoder, inner);
        out.finish(detail::with_codes(
            {.decoder = whole.decoder, .encoder = whole.encoder, .label = outer.label},
            inner.encoder, std::move(inputs), job, runner));
        return whole;
    };
    return detail::train_with_checkpoints(inputs, matrix(), job, out, control, runner, finish);
}

} // namespace jeffreys
