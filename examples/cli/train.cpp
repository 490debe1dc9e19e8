#include "commands.hpp"
#include "output_flags.hpp"
#include "progress_bar.hpp"

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/io/data.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/training/autoencoder.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace cli {
namespace {

namespace jf = jeffreys;

struct train_flags {
    std::string data;
    std::string out;
    std::optional<int> label;
    bool all_labels = false;
    double validation = 1.0 / 6; // of MNIST, the last 10,000
    jf::autoencoder_options options;
    std::string output = "sigmoid";
    std::string method = "adam";
    std::optional<double> rate;
    jf::Index threads = 0;
    bool overwrite = false;
};

jf::autoencoder_options training_options(const train_flags& flags) {
    constexpr double sgd_rate = 0.01;
    auto options = flags.options;
    options.output = jf::parse_activation(flags.output);
    options.pretraining.batch_size = options.fine_tuning.batch_size;
    for (auto* stage : {&options.pretraining, &options.fine_tuning}) {
        if (flags.method == "sgd") {
            stage->method = jf::optimizer::sgd;
            stage->rate = sgd_rate;
        }
        stage->rate = flags.rate.value_or(stage->rate);
    }
    return options;
}

/// Prints the validation error at the end of each layer, and after each tenth of fine-tuning.
void show_epoch(const jf::epoch_report& report, jf::Index depth, progress_bar& bar) {
    const bool tuning = report.stage == depth;
    const bool milestone = report.epoch == report.epochs ||
                           (tuning && report.epoch % jf::detail::divide_up(report.epochs, 10) == 0);
    if (milestone && !std::isnan(report.validation_error)) {
        bar.erase();
        std::cerr << (tuning ? "fine-tuning" : jf::detail::text("layer ", report.stage + 1))
                  << ", epoch " << report.epoch << " of " << report.epochs << ": validation error "
                  << jf::detail::text(std::setprecision(4), report.validation_error) << '\n';
    }
    bar(report.done, report.total);
}

void train_ones(const train_flags& flags) {
    jf::detail::require(flags.validation >= 0 && flags.validation < 1, "--validation is ",
                        flags.validation, "; give a share from 0 to below 1");
    const auto options = training_options(flags);
    const jf::openmp_executor runner(flags.threads);
    require_writable(flags.out, flags.overwrite);
    const jf::data_set data(flags.data);
    require_distinct(flags.out, data.path());

    const auto label = flags.label || flags.all_labels || !data.has_labels() ? flags.label : 1;
    const std::vector<jf::Index> rows = data.rows(label);
    const auto cut = std::ranges::lower_bound(
        rows, std::llround((1 - flags.validation) * static_cast<double>(data.size())));
    const auto kind = label ? jf::detail::text(" examples with label ", *label) : " examples";
    jf::detail::require(cut != rows.begin(), data.path().string(), " has no", kind,
                        " to train on; change --label or --validation, or give --all-labels");
    const jf::matrix examples = data.read({rows.begin(), cut});
    const jf::matrix held_out = data.read({cut, rows.end()});
    jf::detail::check_training(examples, held_out, options, data.path().string() + ": ");
    std::cerr << "Training on " << examples.rows() << kind << " from " << data.path().string()
              << ", with " << held_out.rows() << " more for validation.\n";

    progress_bar bar("training");
    const auto trained = jf::train_autoencoder(
        examples, held_out, options, runner, [&](const jf::epoch_report& report) {
            show_epoch(report, std::ssize(options.sizes), bar);
        });
    const jf::matrix codes =
        jf::detail::apply_layers(trained.encoder.layers(), examples.cast<float>(), runner)
            .cast<double>();
    jf::save_model(flags.out,
                   {trained.decoder, trained.encoder, codes, jf::box(codes.cols(), 0, 1), label});
    std::cout << std::setprecision(4) << "Squared error per example: " << trained.training_error
              << " in training";
    if (held_out.rows() > 0) {
        std::cout << ", " << trained.validation_error << " in validation";
    }
    std::cout << ".\nWrote " << flags.out << '\n';
}

} // namespace

void add_train_command(CLI::App& app) {
    const auto flags = std::make_shared<train_flags>();
    auto& options = flags->options;
    auto& ones = *app.add_subcommand("train", "Train an autoencoder")
                      ->require_subcommand(1)
                      ->add_subcommand("ones", "A stacked denoising autoencoder of one class of "
                                               "examples, with a code in [0, 1]");
    ones.add_option("--data", flags->data, "A folder of IDX files, or an IDX or npy file")
        ->required();
    ones.add_option("--out", flags->out, "The safetensors file to write")->required();
    auto* label = ones.add_option("--label", flags->label,
                                  "The class to train on (default: 1, if the data have labels)");
    ones.add_flag("--all-labels", flags->all_labels, "Train on every class")->excludes(label);
    ones.add_option("--validation", flags->validation,
                    "The share of the data, from its end, that is held out");
    ones.add_option("--sizes", options.sizes, "The hidden layers' sizes, and last the code's")
        ->delimiter(',');
    ones.add_option("--output-activation", flags->output,
                    "sigmoid for data in [0, 1], linear for any other");
    ones.add_option("--pretraining-epochs", options.pretraining.epochs, "Epochs for each layer");
    ones.add_option("--epochs", options.fine_tuning.epochs, "Epochs of fine-tuning");
    ones.add_option("--corruption", options.pretraining.corruption,
                    "The share of a layer's inputs set to zero in pretraining");
    ones.add_option("--optimizer", flags->method, "Adam, or SGD with momentum")
        ->check(CLI::IsMember({"adam", "sgd"}));
    ones.add_option("--rate", flags->rate,
                    "The learning rate at the start of each stage (default: 0.01; for "
                    "fine-tuning with Adam, 0.003)");
    ones.add_option("--batch-size", options.fine_tuning.batch_size, "Examples in each step");
    ones.add_option("--seed", options.seed, "Gives the same model for any number of threads");
    ones.add_option("--threads", flags->threads, "0 uses every core");
    ones.add_flag("--overwrite", flags->overwrite, "Replace the file if it exists");
    ones.callback([flags] { train_ones(*flags); });
}

} // namespace cli
