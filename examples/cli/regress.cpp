#include "commands.hpp"
#include "number_checks.hpp"
#include "progress_bar.hpp"
#include "python.hpp"
#include "regress_folder.hpp"
#include "regress_tables.hpp"

#include <jeffreys/bayes/regress.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/io/file.hpp>
#include <jeffreys/io/folder_layout.hpp>
#include <jeffreys/io/npy.hpp>
#include <jeffreys/io/text_lists.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace cli {
namespace {

namespace jf = jeffreys;

struct regress_flags {
    std::string train;
    std::string test;
    std::string out;
    jf::Index targets = 1;
    std::string hidden = std::to_string(jf::finite_model{}.hidden);
    std::string activation = "tanh";
    jf::Index depth = 1;
    bool ard = false;
    std::string noise = "gaussian";
    double freedom = 4;
    jf::Index optimise_above = jf::infinite_model{}.optimise_above;
    jf::regression_options options;
    jf::Index threads = 0;
    std::optional<bool> header;
    bool overwrite = false;
    bool no_report = false;
};

jf::infinite_model infinite_model_of(const regress_flags& flags) {
    jf::detail::require(
        flags.noise == "gaussian",
        "the infinite model has Gaussian noise only; for --noise t, give --hidden a number");
    return {.unit = flags.activation == "erf"
                        ? jf::kernel_unit::erf
                        : jf::detail::unit_of(jf::parse_activation(flags.activation)),
            .depth = flags.depth,
            .priors = {.ard = flags.ard},
            .optimise_above = flags.optimise_above};
}

jf::finite_model finite_model_of(const regress_flags& flags) {
    jf::Index hidden = 0;
    const char* end = flags.hidden.data() + flags.hidden.size();
    jf::detail::require(std::from_chars(flags.hidden.data(), end, hidden).ptr == end && hidden > 0,
                        "--hidden is ", jf::detail::in_quotes(flags.hidden),
                        "; give a number of units, or inf");
    jf::detail::require(flags.depth == 1 && flags.activation != "erf",
                        "--depth and erf units are for the infinite model; add --hidden inf");
    return {hidden,
            jf::parse_activation(flags.activation),
            {.ard = flags.ard},
            flags.noise == "t" ? flags.freedom : jf::infinity};
}

void print_regression(const nlohmann::json& summary, const regression_data& data) {
    std::cout << std::setprecision(3);
    const auto list = [&](const char* title, const char* key,
                          const std::vector<std::string>& names) {
        for (std::size_t j = 0; summary.contains(key) && j < names.size(); ++j) {
            std::cout << title << names[j] << ": " << summary[key][j].get<double>() << '\n';
        }
    };
    list("Relevance of ", "relevance", data.input_names);
    list("Noise in ", "noise_scales", data.target_names);
    if (summary.contains("test_mse")) {
        std::cout << "Test squared error: " << summary["test_mse"].get<double>() << '\n';
        if (const double log_prob = summary["test_log_prob"]; !std::isnan(log_prob)) {
            std::cout << "Test log probability: " << log_prob << '\n';
        }
    }
    std::cout << (summary["converged"].get<bool>()
                      ? "Converged.\n"
                      : "NOT CONVERGED; raise --warmup and --max-steps.\n");
    for (const auto& reason : summary["reasons"]) {
        std::cout << "  " << reason.get<std::string>() << '\n';
    }
}

template <jf::regression_model Model>
void fit_to_folder(const regress_flags& flags, const regression_data& data, const Model& model) {
    const std::filesystem::path folder = flags.out;
    const jf::openmp_executor runner(flags.threads);
    jf::regression_options options = flags.options;
    options.watched = data.test_inputs;
    const auto started = std::chrono::steady_clock::now();
    const auto elapsed = [&] {
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    };
    progress_bar bar("fitting");
    double warmup_seconds = 0;
    const auto fit = jf::regress(
        data.inputs, data.targets, model, options, runner, [&](jf::Index done, jf::Index total) {
            warmup_seconds = done == options.warmup ? elapsed() : warmup_seconds;
            bar(done, total);
        });
    const double seconds = elapsed();
    bar.erase();
    const jf::predictions found =
        fit.predict(data.test_inputs, data.test_targets, runner, progress_bar("predicting"));

    for (const char* name : regression_names) {
        std::filesystem::remove_all(folder / name);
    }
    jf::write_npy(folder / "predictive_sd.npy", found.predictive_sd); // first: it marks the folder
    jf::write_npy(folder / "mean.npy", found.mean);
    jf::write_npy(folder / "sd.npy", found.sd);
    if (const jf::matrix& trace = fit.record().trace; trace.size() > 0) {
        jf::write_npy(folder / "trace.npy", trace,
                      {trace.rows() / options.walkers, options.walkers, trace.cols()});
    }
    nlohmann::json summary = regression_summary(fit, found, data, flags.ard);
    if (!flags.no_report) {
        summary["swept_inputs"] = write_regression_overview(folder, fit, data, runner);
    }
    summary["hidden"] =
        flags.hidden == "inf" ? nlohmann::json("inf") : nlohmann::json(std::stoll(flags.hidden));
    summary["activation"] = flags.activation;
    summary["depth"] = flags.depth;
    summary["ard"] = flags.ard;
    summary["noise"] = flags.noise;
    summary["noise_degrees_of_freedom"] = flags.noise == "t" ? flags.freedom : jf::infinity;
    summary["walkers"] = options.walkers;
    summary["warmup"] = options.warmup;
    summary["seed"] = options.seed;
    summary["seconds"] = seconds;
    summary["warmup_seconds"] = warmup_seconds;
    jf::detail::replace_file(folder / "summary.json",
                             summary.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) +
                                 '\n');
    print_regression(summary, data);
}

/// The predictions are written by now, and a report that cannot be drawn takes nothing from them.
void draw_regression(const std::filesystem::path& folder) {
    try {
        std::vector<std::string> draw = find_drawing_program();
        draw.back() = std::filesystem::path(draw.back()).replace_filename("regression_report.py");
        draw.push_back(absolute(folder));
        jf::detail::require(run_program(draw, false) == 0, "the cause is above");
        std::cout << "Wrote " << (folder / "report.html").string() << '\n';
    } catch (const jf::error& failure) {
        std::cerr << "warning: no report: " << failure.what() << '\n';
    }
}

void run_regress(const regress_flags& flags) {
    const regression_data data =
        read_regression_data(flags.train, flags.test, flags.targets, flags.header);
    const auto fit = [&](const auto& model) {
        const jf::detail::folder_lock lock(flags.out);
        require_free_for_regression(flags.out, flags.overwrite);
        std::cout << "Fitting " << jf::detail::join_list(data.target_names) << " on "
                  << data.inputs.rows() << " rows of " << data.inputs.cols()
                  << " input(s), to predict " << data.test_inputs.rows() << " rows.\n"
                  << std::flush;
        fit_to_folder(flags, data, model);
        std::cout << "Wrote the predictions to " << flags.out << '\n' << std::flush;
        if (!flags.no_report) {
            draw_regression(flags.out);
        }
    };
    if (flags.hidden == "inf") {
        fit(infinite_model_of(flags));
    } else {
        fit(finite_model_of(flags));
    }
}

} // namespace

void add_regress_command(CLI::App& app) {
    const auto flags = std::make_shared<regress_flags>();
    auto& command = *app.add_subcommand(
        "regress", "Predict from a table, with a finite or an infinite Bayesian network");
    const auto count = [&](const char* name, auto& value, const char* help, int least,
                           int most = 100'000'000) {
        return command.add_option(name, value, help)->check(CLI::Range(least, most));
    };
    command.add_option("TRAIN", flags->train, "A table: one example a row, the targets last")
        ->required();
    count("--targets", flags->targets, "How many columns are targets", 1);
    command
        .add_option("--predict", flags->test, "A table of inputs, with or without their targets")
        ->type_name("TEST")
        ->required();
    command.add_option("--out", flags->out, "The folder to write")->type_name("DIR")->required();
    command.add_flag_callback(
        "--header", [flags] { flags->header = true; },
        "Both tables begin with names, even if those are numbers");
    command.add_flag_callback(
        "--no-header", [flags] { flags->header = false; }, "A first row of numbers is data");
    command.add_option("--hidden", flags->hidden, "Hidden units; inf is the Gaussian process")
        ->type_name("N|inf");
    command.add_option("--activation", flags->activation,
                       "Of the hidden units; with --hidden inf: tanh, sigmoid, relu or erf");
    count("--depth", flags->depth, "Hidden layers of the infinite model", 1, 100);
    command.add_flag("--ard", flags->ard, "Learn the relevance of each input");
    command.add_option("--noise", flags->noise, "t tolerates outliers")
        ->check(CLI::IsMember({"gaussian", "t"}));
    command.add_option("--degrees-of-freedom", flags->freedom, "Of t noise; above 2");
    count("--optimise-above", flags->optimise_above,
          "With more rows, the infinite model optimises its scales", 0);
    count("--walkers", flags->options.walkers, "Hamiltonian chains", 2, 4096);
    count("--warmup", flags->options.warmup, "Steps that tune the sampler", 0);
    count("--steps", flags->options.steps, "Steps after warm-up, at least", 1);
    count("--max-steps", flags->options.max_steps, "Go on to this many while unconverged", 0);
    count("--max-leaps", flags->options.max_leaps,
          "Gradients per step, at most; unless given, 256, or 16 for the infinite model", 1);
    command.add_option("--target-acceptance", flags->options.target_acceptance,
                       "Higher takes smaller, safer leaps");
    command
        .add_option("--seed", flags->options.seed,
                    "Gives the same result for any number of threads")
        ->check(seed_check());
    command.add_option("--threads", flags->threads, "0 uses every core");
    command.add_flag("--overwrite", flags->overwrite,
                     "Replace an earlier regression in the folder");
    command.add_flag("--no-report", flags->no_report, "Draw nothing");
    command.callback([flags] { run_regress(*flags); });
}

} // namespace cli
