#pragma once

#include <jeffreys/training/autoencoder.hpp>
#include <jeffreys/training/detail/backpropagation.hpp>
#include <jeffreys/training/detail/resumption.hpp>
#include <jeffreys/training/detail/tied_pair.hpp>
#include <jeffreys/training/detail/training_stage.hpp>
#include <jeffreys/training/detail/whitener.hpp>

#include <cstdint>
#include <optional>
#include <utility>

namespace jeffreys::detail {

/// Runs the stages in turn. Those that `from` has finished are read from it.
class stack_trainer {
public:
    using batch = matrix_of<float>;

    stack_trainer(const matrix_view& data, const matrix_view& validation,
                  const autoencoder_options& options, const executor_view& runner,
                  std::function<void(const epoch_report&)> observer, const training_state& from)
        : data_(data.cast<float>()), validation_(validation.cast<float>()), options_(options),
          runner_(runner), observer_(std::move(observer)), from_(from), reader_(from),
          finished_{training_settings(data_, options)}, whitener_(options.inputs, data_, runner) {
        if (resuming()) {
            require_same_training(from, finished_.settings);
            state_reader::check(from.stage >= 0 && from.stage <= depth() && from.epoch > 0 &&
                                from.epoch <= plan(from.stage).epochs);
        }
        for (Index inputs = data.cols(); const Index size : options.sizes) {
            report_.total += 2 * size * std::exchange(inputs, size) *
                             (options.pretraining.epochs + options.fine_tuning.epochs);
        }
    }

    autoencoder run() {
        layer_list<> stack = pretrain();
        whitener_.unfold(stack[0]);
        stack = train(std::move(stack), data_, validation_, whitener_.active());
        return {network<float>(layer_list<>(stack.begin(), stack.begin() + depth())),
                network<float>(layer_list<>(stack.begin() + depth(), stack.end())),
                reconstruction_error(stack, data_, runner_),
                reconstruction_error(stack, validation_, runner_)};
    }

private:
    Index depth() const { return std::ssize(options_.sizes); }
    bool resuming() const { return !from_.settings.empty(); }

    const stage_options& plan(Index stage) const {
        return stage < depth() ? options_.pretraining : options_.fine_tuning;
    }

    /// Epoch 0 draws a stage's first weights.
    random_stream stream(Index epoch) const {
        return random_stream(options_.seed,
                             static_cast<std::uint64_t>((report_.stage << 32) + epoch));
    }

    /// The encoder's layers, and then their mirror images.
    layer_list<> pretrain() {
        layer_list<> stack;
        batch examples = data_;
        batch held_out = validation_;
        for (Index k = 0; const Index size : options_.sizes) {
            const layer_list<> pair =
                train(draw_tied_pair(options_.layers, examples.cols(), size,
                                     k + 1 < depth() ? options_.hidden : options_.code,
                                     k > 0 ? options_.hidden : options_.output, stream(0)),
                      examples, held_out,
                      k == 0 && whitener_.active() && options_.layers == layer_model::denoising);
            stack.insert(stack.begin() + k++, pair.begin(), pair.end());
            examples = apply_layers({pair[0]}, examples, runner_);
            held_out = apply_layers({pair[0]}, held_out, runner_);
        }
        return stack;
    }

    /// One stage. It returns untied layers that take plain examples.
    layer_list<> train(layer_list<> layers, const batch& examples, const batch& held_out,
                       bool whitened) {
        const bool tied = report_.stage < depth();
        training_stage stage(std::move(layers), plan(report_.stage),
                             tied ? std::optional(options_.layers) : std::nullopt,
                             options_.dropout);
        const auto plain_layers = [&] {
            layer_list<> plain = tied ? untied(stage.progress.layers) : stage.progress.layers;
            if (whitened) {
                whitener_.fold(plain[0]);
            }
            return plain;
        };
        Index work = 0; // of an epoch, counted in weights; a tied one is used twice
        for (const auto& layer : stage.progress.layers) {
            work += (tied ? 2 : 1) * layer.weight.size();
        }
        report_.epochs = plan(report_.stage).epochs;
        report_.epoch = restore(stage.progress);
        report_.done += work * report_.epoch;
        report_.state = [&] { return snapshot(stage.progress); };
        const batch white = whitened ? whitener_.whiten(examples, runner_) : batch();
        while (report_.epoch++ < report_.epochs) {
            stage.run_epoch(whitened ? white : examples, examples, report_.epoch - 1,
                            stream(report_.epoch), runner_);
            report_.validation_error = reconstruction_error(plain_layers(), held_out, runner_);
            report_.done += work;
            observer_(report_);
        }
        append_numbers(finished_.numbers, stage.progress.layers);
        ++report_.stage;
        return plain_layers();
    }

    /// Returns the epochs that this stage has behind it.
    Index restore(descent& progress) {
        if (!resuming() || report_.stage > from_.stage) {
            return 0;
        }
        reader_.fill(progress.layers);
        if (report_.stage < from_.stage) {
            return report_.epochs;
        }
        reader_.fill(progress.mean);
        reader_.fill(progress.square);
        reader_.finish();
        return from_.epoch;
    }

    training_state snapshot(const descent& progress) const {
        training_state state{finished_.settings, report_.stage, report_.epoch, finished_.numbers};
        for (const auto* part : {&progress.layers, &progress.mean, &progress.square}) {
            append_numbers(state.numbers, *part);
        }
        return state;
    }

    batch data_;
    batch validation_;
    const autoencoder_options& options_;
    const executor_view& runner_;
    std::function<void(const epoch_report&)> observer_;
    const training_state& from_;
    state_reader reader_;
    training_state finished_; // the settings, and the numbers of the earlier stages
    whitener whitener_;
    epoch_report report_;
};

JEFFREYS_INLINE autoencoder train_stack(const matrix_view& data, const matrix_view& validation,
                                        const autoencoder_options& options,
                                        const executor_view& runner,
                                        const std::function<void(const epoch_report&)>& observer,
                                        const training_state& from) {
    check_training(data, validation, options);
    return stack_trainer(data, validation, options, runner, observer, from).run();
}

} // namespace jeffreys::detail
