#pragma once

#include "number_checks.hpp"
#include "output_flags.hpp"
#include "progress_bar.hpp"

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/io/training_checkpoint.hpp>
#include <jeffreys/training/autoencoder.hpp>

#include <CLI/CLI.hpp>

#include <chrono>
#include <cmath>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <optional>
#include <string>
#include <utility>

namespace cli {

/// What every kind of training shares: its options, and a run that survives a kill.
class training_flags {
public:
    explicit training_flags(jeffreys::autoencoder_options defaults)
        : options_(std::move(defaults)) {}

    void add_to(CLI::App& command) {
        namespace jf = jeffreys;
        const bool boltzmann = options_.layers == jf::layer_model::boltzmann;
        const auto add = [&](const char* name, auto& value, const std::string& help) {
            return command.add_option(name, value, help)->group("Training");
        };
        const auto rate_help = [](const char* stage, double rate, bool follows_optimizer) {
            return jf::detail::text("The learning rate of ", stage, " (default: ", rate,
                                    follows_optimizer ? ", or 0.01 for sgd)" : ")");
        };
        command.add_option("--out", out_, "The safetensors file to write")->required();
        add("--sizes", options_.sizes, "The hidden layers' sizes, and last the code's")
            ->delimiter(',')
            ->allow_extra_args(false);
        add("--pretraining-epochs", options_.pretraining.epochs, "Epochs for each layer");
        add("--pretraining-rate", pretraining_rate_,
            rate_help("each layer", options_.pretraining.rate, !boltzmann));
        if (!boltzmann) {
            add("--corruption", options_.pretraining.corruption,
                "The share of a layer's inputs set to zero in pretraining");
        }
        add("--epochs", options_.fine_tuning.epochs, "Epochs of fine-tuning");
        add("--rate", rate_, rate_help("fine-tuning", options_.fine_tuning.rate, true));
        add("--optimizer", method_, "Adam, or SGD with momentum")
            ->check(CLI::IsMember({"adam", "sgd"}));
        add("--batch-size", options_.fine_tuning.batch_size, "Examples in each step");
        add("--l1", options_.fine_tuning.l1, "Fine-tuning's penalty on the sum of |weight|");
        add("--l2", options_.fine_tuning.l2, "Its penalty on half the sum of weight^2");
        add("--dropout", options_.dropout, "The share of hidden units that it drops");
        add("--whiten", whitening_, "What the encoder sees: standard scales each value alone")
            ->check(CLI::IsMember({"none", "standard", "zca"}));
        add("--seed", options_.seed, "Gives the same model for any number of threads")
            ->check(seed_check());
        command.add_option("--threads", threads_, "0 uses every core");
        command
            .add_option("--checkpoint-every", checkpoint_seconds_, "Seconds between checkpoints")
            ->check(positive_check(/*or_zero=*/true));
        command
            .add_flag("--resume", resume_,
                      "Go on from OUT.checkpoint, or start afresh if there is none")
            ->excludes(command.add_flag("--overwrite", overwrite_,
                                        "Replace an earlier model or checkpoint"));
    }

    jeffreys::autoencoder_options options() const {
        namespace jf = jeffreys;
        constexpr double sgd_rate = 0.01;
        auto chosen = options_;
        chosen.pretraining.batch_size = chosen.fine_tuning.batch_size;
        for (auto* stage : {&chosen.pretraining, &chosen.fine_tuning}) {
            if (method_ == "sgd" && stage->method != jf::optimizer::sgd) {
                stage->method = jf::optimizer::sgd;
                stage->rate = sgd_rate;
            }
        }
        chosen.pretraining.rate = pretraining_rate_.value_or(chosen.pretraining.rate);
        chosen.fine_tuning.rate = rate_.value_or(chosen.fine_tuning.rate);
        chosen.inputs = whitening_ == "none"  ? jf::whitening::none
                        : whitening_ == "zca" ? jf::whitening::zca
                                              : jf::whitening::standard;
        return chosen;
    }

    jeffreys::openmp_executor runner() const { return jeffreys::openmp_executor(threads_); }

    /// Refuses, before any work is done, to lose an input or an earlier result.
    void protect(const std::filesystem::path& input) const {
        const bool unfinished = std::filesystem::exists(checkpoint());
        require_distinct(out_, input);
        jeffreys::detail::require(!unfinished || resume_ || overwrite_, checkpoint(),
                                  " holds unfinished training; add --resume or --overwrite");
        jeffreys::detail::require(
            !resume_ || unfinished || !std::filesystem::exists(out_), out_,
            " exists, and has no checkpoint to resume; give --overwrite to train it anew");
        require_writable(out_, overwrite_ || resume_);
    }

    jeffreys::autoencoder train(const jeffreys::matrix& examples, const jeffreys::matrix& held_out,
                                const jeffreys::autoencoder_options& chosen) const {
        using clock = std::chrono::steady_clock;
        jeffreys::training_state from;
        if (resume_ && std::filesystem::exists(checkpoint())) {
            from = jeffreys::load_training(checkpoint());
            std::cerr << "Resuming from " << checkpoint() << ".\n";
        } else if (resume_) {
            std::cerr << "There is nothing to resume, so training starts afresh.\n";
        }
        progress_bar bar("training");
        auto saved = clock::now();
        const auto observe = [&](const jeffreys::epoch_report& report) {
            if (std::chrono::duration<double>(clock::now() - saved).count() >=
                checkpoint_seconds_) {
                jeffreys::save_training(checkpoint(), report.state());
                saved = clock::now();
            }
            show_epoch(report, std::ssize(chosen.sizes), bar);
        };
        return jeffreys::train_autoencoder(examples, held_out, chosen, runner(), observe, from);
    }

    void save(const jeffreys::model& result, const jeffreys::autoencoder& trained) const {
        jeffreys::save_model(out_, result);
        std::filesystem::remove(checkpoint());
        std::cout << std::setprecision(4) << "Squared error per example: " << trained.training_error
                  << " in training";
        if (!std::isnan(trained.validation_error)) {
            std::cout << ", " << trained.validation_error << " in validation";
        }
        std::cout << ".\nWrote " << out_ << '\n';
    }

private:
    std::string checkpoint() const { return out_ + ".checkpoint"; }

    /// Prints the validation error at the end of each layer, and after each tenth of fine-tuning.
    static void show_epoch(const jeffreys::epoch_report& report, jeffreys::Index depth,
                           progress_bar& bar) {
        using jeffreys::detail::text;
        const bool tuning = report.stage == depth;
        const bool milestone =
            report.epoch == report.epochs ||
            (tuning && report.epoch % jeffreys::detail::divide_up(report.epochs, 10) == 0);
        if (milestone && !std::isnan(report.validation_error)) {
            bar.erase();
            std::cerr << (tuning ? "fine-tuning" : text("layer ", report.stage + 1)) << ", epoch "
                      << report.epoch << " of " << report.epochs << ": validation error "
                      << text(std::setprecision(4), report.validation_error) << '\n';
        }
        bar(report.done, report.total);
    }

    jeffreys::autoencoder_options options_;
    std::string out_;
    std::string method_ = "adam";
    std::string whitening_ = "none";
    std::optional<double> pretraining_rate_;
    std::optional<double> rate_;
    jeffreys::Index threads_ = 0;
    double checkpoint_seconds_ = 30;
    bool resume_ = false;
    bool overwrite_ = false;
};

} // namespace cli
