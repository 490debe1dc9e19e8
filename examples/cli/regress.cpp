#include "commands.hpp"
#include "flags.hpp"
#include "progress_bar.hpp"
#include "python.hpp"

#include <jeffreys/run/regression_job.hpp>

#include <cmath>
#include <iomanip>
#include <iostream>
#include <memory>

namespace cli {
namespace {

namespace jf = jeffreys;

struct regress_flags {
    jf::regression_job job;
    jf::Index threads = 0;
    bool no_report = false;
};

void print_regression(const jf::regression_summary& found) {
    std::cout << std::setprecision(3);
    const auto list = [](const char* title, const std::vector<double>& values,
                         const std::vector<std::string>& names) {
        for (std::size_t j = 0; j < values.size(); ++j) {
            std::cout << title << names[j] << ": " << values[j] << '\n';
        }
    };
    list("Relevance of ", found.relevance, found.input_names);
    list("Noise in ", found.noise_scales, found.target_names);
    if (!std::isnan(found.test_mse)) {
        std::cout << "Test squared error: " << found.test_mse << '\n';
    }
    if (!std::isnan(found.test_log_prob)) {
        std::cout << "Test log probability: " << found.test_log_prob << '\n';
    }
    for (const std::string& note : found.notes) {
        std::cout << "Note: " << note << ".\n";
    }
    std::cout << (found.verdict.converged ? "Converged.\n"
                  : found.optimised       ? "NOT CONVERGED.\n"
                                          : "NOT CONVERGED; raise --warmup and --max-steps.\n");
    if (found.verdict.converged && !found.optimised) {
        std::cout << "Thresholds: " << describe_thresholds(found.verdict) << ".\n";
    }
    for (const std::string& reason : found.verdict.reasons) {
        std::cout << "  " << reason << '\n';
    }
}

void run_regress(regress_flags& flags) {
    progress_bar bar;
    jf::regression_job& job = flags.job;
    job.overview = !flags.no_report;
    job.monitor = bar.monitor();
    if (!flags.no_report) {
        job.draw = [&](const std::filesystem::path& into) {
            auto words = find_drawing_program("regression_report.py");
            words.insert(words.end(), {absolute(job.folder), absolute(into)});
            if (run_program(words, false) != 0) {
                throw jf::error("the cause is above");
            }
        };
    }
    const jf::regression_summary found =
        jf::regress_to_folder(job, jf::openmp_executor(flags.threads));
    bar.erase();
    if (say_if_unfinished(found.stopped_by)) {
        return;
    }
    print_regression(found);
    std::cout << "Wrote the predictions to " << job.folder.string() << '\n';
    if (found.drawn) {
        std::cout << "Wrote " << (job.folder / "report.html").string() << '\n';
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
    add_path(command, "TRAIN", flags->job.train, "A table: one example a row, the targets last")
        ->required();
    count("--targets", flags->job.targets, "How many columns are targets", 1);
    add_path(command, "--predict", flags->job.test,
             "A table of inputs, with or without their targets")
        ->type_name("TEST")
        ->required();
    add_path(command, "--out", flags->job.folder, "The folder to write")
        ->type_name("DIR")
        ->required();
    command.add_flag_callback(
        "--header", [flags] { flags->job.header = true; },
        "Both tables begin with names, even if those are numbers or one too few");
    command.add_flag_callback(
        "--no-header", [flags] { flags->job.header = false; }, "A first row of numbers is data");
    command.add_option("--hidden", flags->job.hidden, "Hidden units; inf is the Gaussian process")
        ->type_name("N|inf");
    command.add_option("--activation", flags->job.activation,
                       "Of the hidden units; with --hidden inf: tanh, sigmoid, relu or erf");
    count("--depth", flags->job.depth, "Hidden layers of the infinite model", 1, 100);
    command.add_flag("--ard", flags->job.ard, "Learn the relevance of each input");
    command.add_option("--noise", flags->job.noise, "t tolerates outliers")
        ->check(CLI::IsMember({"gaussian", "t"}));
    command.add_option("--degrees-of-freedom", flags->job.degrees_of_freedom,
                       "Of t noise; above 2");
    count("--optimise-above", flags->job.optimise_above,
          "With more rows, the infinite model optimises its scales", 0);
    count("--walkers", flags->job.options.walkers, "Hamiltonian chains", 2, 4096);
    count("--warmup", flags->job.options.warmup, "Steps that tune the sampler", 0);
    count("--steps", flags->job.options.steps, "Steps after warm-up, at least", 1);
    count("--max-steps", flags->job.options.max_steps, "Go on to this many while unconverged", 0);
    count("--max-leaps", flags->job.options.max_leaps,
          "Leaps in a path, at most; unless given, 256, or 16 for the infinite model", 1);
    command.add_option("--target-acceptance", flags->job.options.target_acceptance,
                       "Higher takes smaller, safer leaps");
    add_verdict_flags(command, flags->job.options.criteria);
    command.add_option("--seed", flags->job.options.seed,
                       "Gives the same result for any number of threads");
    command.add_option("--threads", flags->threads, "0 uses every core");
    command.add_flag("--no-report", flags->no_report, "Draw nothing");
    add_long_job_flags(command, flags->job, flags->job.overwrite);
    command.callback([flags] { run_regress(*flags); });
}

} // namespace cli
