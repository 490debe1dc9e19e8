#include "commands.hpp"
#include "flags.hpp"
#include "progress_bar.hpp"

#include <jeffreys/io/data.hpp>
#include <jeffreys/run/training_job.hpp>
#include <jeffreys/training/reduction.hpp>

#include <cmath>
#include <iomanip>
#include <iostream>
#include <memory>
#include <optional>
#include <sstream>

namespace cli {
namespace {

namespace jf = jeffreys;

struct train_flags {
    jf::training_job job;
    model_flags model{}; // of a reduction
    std::string data{};
    std::string output = to_string(job.options.output);
    std::string method = "adam";
    std::string whitening = "none";
    std::optional<double> pretraining_rate{};
    std::optional<double> rate{};
    jf::Index threads = 0;

    void add_to(CLI::App& command) {
        const bool boltzmann = job.options.layers == jf::layer_model::boltzmann;
        const auto add = [&](const char* name, auto& value, const std::string& help) {
            return command.add_option(name, value, help)->group("Training");
        };
        const auto rate_help = [](const char* stage, double usual, bool follows_optimizer) {
            std::ostringstream help;
            help << "The learning rate of " << stage << " (default: " << usual;
            if (follows_optimizer) {
                help << ", or " << jf::default_sgd_rate << " for sgd";
            }
            return help.str() + ")";
        };
        add_path(command, "--out", job.out, "The safetensors file to write")->required();
        add("--sizes", job.options.sizes, "The hidden layers' sizes, and last the code's")
            ->delimiter(',')
            ->allow_extra_args(false);
        add("--pretraining-epochs", job.options.pretraining.epochs, "Epochs for each layer");
        add("--pretraining-rate", pretraining_rate,
            rate_help("each layer", job.options.pretraining.rate, !boltzmann));
        if (!boltzmann) {
            add("--corruption", job.options.pretraining.corruption,
                "The share of a layer's inputs set to zero in pretraining");
        }
        add("--epochs", job.options.fine_tuning.epochs, "Epochs of fine-tuning");
        add("--rate", rate, rate_help("fine-tuning", job.options.fine_tuning.rate, true));
        add("--optimizer", method, "Adam, or SGD with momentum")
            ->check(CLI::IsMember({"adam", "sgd"}));
        add("--batch-size", job.options.fine_tuning.batch_size, "Examples in each step");
        add("--l1", job.options.fine_tuning.l1, "Fine-tuning's penalty on the sum of |weight|");
        add("--l2", job.options.fine_tuning.l2, "Its penalty on half the sum of weight^2");
        add("--dropout", job.options.dropout, "The share of hidden units that it drops");
        add("--whiten", whitening, "What the encoder sees: standard scales each value alone")
            ->check(CLI::IsMember({"none", "standard", "zca"}));
        add("--seed", job.options.seed, "Gives the same model for any number of threads");
        command.add_option("--threads", threads, "0 uses every core");
        add_long_job_flags(command, job, job.overwrite);
    }

    jf::autoencoder_options options() const {
        auto chosen = method == "sgd" ? jf::with_sgd(job.options) : job.options;
        chosen.output = jf::parse_activation(output);
        chosen.pretraining.batch_size = chosen.fine_tuning.batch_size;
        chosen.pretraining.rate = pretraining_rate.value_or(chosen.pretraining.rate);
        chosen.fine_tuning.rate = rate.value_or(chosen.fine_tuning.rate);
        chosen.inputs = whitening == "none"  ? jf::whitening::none
                        : whitening == "zca" ? jf::whitening::zca
                                             : jf::whitening::standard;
        return chosen;
    }
};

void run_train(train_flags& flags, bool reduction) {
    progress_bar bar;
    jf::training_job& job = flags.job;
    job.options = flags.options();
    job.monitor = bar.monitor();
    const jf::openmp_executor runner(flags.threads);
    const jf::training_summary summary =
        reduction ? jf::reduce_to_file(flags.model.load(), flags.model.path, job, runner)
                  : jf::train_to_file(jf::data_set(flags.data), job, runner);
    bar.erase();
    if (say_if_unfinished(summary.stopped_by) || !summary.trained) {
        return;
    }
    const jf::autoencoder& trained = *summary.trained;
    std::cout << std::setprecision(4) << "Squared error per example: " << trained.training_error
              << " in training";
    if (!std::isnan(trained.validation_error)) {
        std::cout << ", " << trained.validation_error << " in validation";
    }
    std::cout << ".\nWrote " << job.out.string() << '\n';
}

void add_network_kind(CLI::App& command, jf::training_job defaults) {
    const auto flags = std::make_shared<train_flags>(train_flags{std::move(defaults)});
    command.add_option("--data", flags->data, "A folder of IDX files, or an IDX or npy file")
        ->required();
    auto* label = command.add_option(
        "--label", flags->job.labels.only,
        flags->job.expected_label ? "The class to train on (default: 1, if the data have labels)"
                                  : "The class to train on (default: all)");
    command.add_flag("--all-labels", flags->job.labels.all, "Train on every class")
        ->excludes(label);
    command.add_option("--validation", flags->job.validation,
                       "The share of the data, from its end, that is held out");
    command.add_option("--output-activation", flags->output,
                       "sigmoid for data in [0, 1], linear for any other");
    flags->add_to(command);
    command.callback([flags] { run_train(*flags, false); });
}

} // namespace

void add_train_command(CLI::App& app) {
    auto& train = *app.add_subcommand("train", "Train an autoencoder")->require_subcommand(1);
    add_network_kind(*train.add_subcommand("ones", "A stacked denoising autoencoder of one class "
                                                   "of examples, with a code in [0, 1]"),
                     jf::ones_job());
    add_network_kind(
        *train.add_subcommand("sda", "A deep stacked denoising autoencoder, with a linear code"),
        {.options = jf::sda_options()});
    add_network_kind(*train.add_subcommand("dbn", "A deep belief network, with a linear code"),
                     {.options = jf::dbn_options()});

    const auto flags =
        std::make_shared<train_flags>(train_flags{{.options = jf::reduction_options()}});
    auto& reduction = *train.add_subcommand(
        "reduction", "One more layer on a model's code, for a manifold of fewer dimensions");
    flags->model.add_to(reduction);
    flags->add_to(reduction);
    reduction.callback([flags] { run_train(*flags, true); });
}

} // namespace cli
