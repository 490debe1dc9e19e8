#include "commands.hpp"
#include "model_flags.hpp"
#include "training_flags.hpp"

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/io/data.hpp>
#include <jeffreys/training/autoencoder.hpp>
#include <jeffreys/training/reduction.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace cli {
namespace {

namespace jf = jeffreys;

struct train_flags {
    training_flags training;
    std::optional<int> usual_label;
    std::string data{};
    std::optional<int> label{};
    bool all_labels = false;
    double validation = 1.0 / 6; // of MNIST, the last 10,000
    std::string output = "sigmoid";
};

struct reduction_flags {
    training_flags training{jf::reduction_options()};
    model_flags model;
};

jf::matrix encode_examples(const jf::network<float>& encoder, const jf::matrix& examples,
                           const training_flags& training) {
    return jf::detail::apply_layers(encoder.layers(), examples.cast<float>(), training.runner())
        .cast<double>();
}

void train_on_data(const train_flags& flags) {
    jf::detail::require(flags.validation >= 0 && flags.validation < 1, "--validation is ",
                        flags.validation, "; give a share from 0 to below 1");
    auto options = flags.training.options();
    options.output = jf::parse_activation(flags.output);
    const jf::data_set data(flags.data);
    jf::detail::check_options(options, data.width());
    flags.training.protect(data.path());

    const auto label =
        flags.label || flags.all_labels || !data.has_labels() ? flags.label : flags.usual_label;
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

    const jf::autoencoder trained = flags.training.train(examples, held_out, options);
    jf::model result{trained.decoder, trained.encoder,
                     encode_examples(trained.encoder, examples, flags.training), std::nullopt,
                     label};
    if (options.code.type == jf::activation::kind::sigmoid) {
        result.bounds = jf::box(result.codes.cols(), 0, 1);
    }
    flags.training.save(result, trained);
}

void train_reduction(const reduction_flags& flags) {
    const jf::model outer = flags.model.load();
    flags.training.protect(flags.model.path);
    if (!outer.encoder || outer.codes.size() == 0) {
        jf::detail::refuse(flags.model.path, " lacks an encoder or codes, and a reduction needs "
                                             "both; `jeffreys train` stores them");
    }
    const jf::matrix inputs = jf::reduction_inputs(*outer.encoder, outer.codes);
    const auto options = flags.training.options();
    jf::detail::check_training(inputs, jf::matrix(), options, flags.model.path + ": ");
    jf::detail::require(options.sizes.back() < inputs.cols(), "a reduction of ", inputs.cols(),
                        " dimensions to ", options.sizes.back(), "; give --sizes a smaller code");
    std::cerr << "Training on the " << inputs.rows() << " codes of " << flags.model.path << ".\n";

    const jf::autoencoder inner = flags.training.train(inputs, jf::matrix(), options);
    const jf::autoencoder whole = jf::nest_reduction(*outer.encoder, outer.decoder, inner);
    flags.training.save({whole.decoder, whole.encoder,
                         encode_examples(inner.encoder, inputs, flags.training),
                         jf::box(options.sizes.back(), 0, 1), outer.label},
                        whole);
}

void add_network_kind(CLI::App& command, jf::autoencoder_options defaults,
                      std::optional<int> usual_label) {
    const auto flags = std::make_shared<train_flags>(
        train_flags{training_flags(std::move(defaults)), usual_label});
    command.add_option("--data", flags->data, "A folder of IDX files, or an IDX or npy file")
        ->required();
    auto* label = command.add_option(
        "--label", flags->label,
        usual_label ? "The class to train on (default: 1, if the data have labels)"
                    : "The class to train on (default: all)");
    command.add_flag("--all-labels", flags->all_labels, "Train on every class")->excludes(label);
    command.add_option("--validation", flags->validation,
                       "The share of the data, from its end, that is held out");
    command.add_option("--output-activation", flags->output,
                       "sigmoid for data in [0, 1], linear for any other");
    flags->training.add_to(command);
    command.callback([flags] { train_on_data(*flags); });
}

} // namespace

void add_train_command(CLI::App& app) {
    auto& train = *app.add_subcommand("train", "Train an autoencoder")->require_subcommand(1);
    add_network_kind(*train.add_subcommand("ones", "A stacked denoising autoencoder of one class "
                                                   "of examples, with a code in [0, 1]"),
                     {}, 1);
    add_network_kind(
        *train.add_subcommand("sda", "A deep stacked denoising autoencoder, with a linear code"),
        jf::sda_options(), std::nullopt);
    add_network_kind(*train.add_subcommand("dbn", "A deep belief network, with a linear code"),
                     jf::dbn_options(), std::nullopt);

    const auto flags = std::make_shared<reduction_flags>();
    auto& reduction = *train.add_subcommand(
        "reduction", "One more layer on a model's code, for a manifold of fewer dimensions");
    flags->model.add_to(reduction);
    flags->training.add_to(reduction);
    reduction.callback([flags] { train_reduction(*flags); });
}

} // namespace cli
