#include "commands.hpp"
#include "decoder_flags.hpp"
#include "progress_bar.hpp"
#include "report.hpp"

#include <jeffreys/io/data.hpp>
#include <jeffreys/run/sample_manifold.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <memory>

namespace cli {
namespace {

namespace jf = jeffreys;

struct sample_flags {
    decoder_flags model;
    jf::sample_options options;
    std::string data;
    std::filesystem::path start;
    bool reject_failures = false;
    bool report = false;
};

void print_summary(const jf::manifold_run& run) {
    const jf::sample_summary& found = run.summary;
    const auto show = [](const char* label, const jf::estimate& number) {
        if (std::isnan(number.value)) {
            return;
        }
        std::cout << label << ": " << std::fixed << std::setprecision(3)
                  << (std::abs(number.value) < 5e-4 ? 0 : number.value); // not -0.000
        if (std::isfinite(number.error)) {
            std::cout << " +- " << std::defaultfloat << std::setprecision(2) << number.error;
        }
        std::cout << '\n';
    };
    std::cout << found.plan.steps << " steps, " << found.evaluations << " evaluations, "
              << duration_text(found.seconds) << " (stopped by " << to_string(found.stopped_by)
              << ").\n";
    show("Width ratio", found.width_ratio);
    show("Mean log volume", found.mean_log_volume);
    const bool plain = !found.volume ||
                       (found.volume->rank == run.chain.dimension() && found.volume->exponent == 1);
    show(plain ? "Log of the total volume" : "Log of the density's integral",
         found.log_total_volume);
    if (found.folds && found.folds->overlap_share.value > 0) {
        show("Overlap share", found.folds->overlap_share);
        show("Log of the volume without repeats",
             log_distinct_volume(*found.folds, found.log_total_volume));
    }
    show("Radius ratio", {found.radius_ratio, jf::infinity});
    if (found.stepping_stones && std::isnan(found.log_total_volume.value)) {
        std::cout << "No total volume: " << found.stepping_stones->reason << '\n';
    }
    if (found.divergences > 0 || found.failures > 0) {
        std::cout << found.divergences << " divergent paths, " << found.failures
                  << " failed evaluations.\n";
    }
    const jf::verdict& verdict = found.verdict;
    if (verdict.converged && found.shape) {
        std::cout << found.shape->sentence << '\n' << to_string(verdict);
        return;
    }
    std::cout << to_string(verdict);
    std::cout << "To go on, repeat the command with --resume"
              << (found.stopped_by == jf::stop_reason::steps ? " and a larger --steps.\n" : ".\n");
    if (std::ranges::any_of(verdict.reasons, [](const std::string& reason) {
            return reason.starts_with("drift");
        })) {
        std::cout << "To be rid of the drift, start a new run with a larger --warmup.\n";
    }
}

void run_sample(sample_flags& flags) {
    const jf::loaded_decoder model = flags.model.load();
    if (flags.report) {
        drawing_program(); // so that a missing Python is found before the run, not after it
    }
    progress_bar bar;
    jf::sample_options& options = flags.options;
    if (!flags.data.empty()) {
        options.data = jf::data_set(flags.data);
    }
    if (!flags.start.empty()) {
        options.start = flags.start;
    }
    options.failures = flags.reject_failures ? jf::on_failure::reject : jf::on_failure::stop;
    options.monitor = bar.monitor();
    const jf::manifold_run run = jf::sample_manifold(model, options);
    bar.erase();
    print_summary(run);
    const jf::stop_reason reason = run.summary.stopped_by;
    if (flags.report && reason != jf::stop_reason::signal && reason != jf::stop_reason::wall_time) {
        std::cout << std::flush;
        write_usual_report(options.folder, options.threads.value_or(0));
    }
}

void add_sampler_flags(CLI::App& command, jf::sample_options& options) {
    const auto add = [&](const char* name, auto& value, const char* help) {
        return command.add_option(name, value, help)->group("Sampler");
    };
    const auto from = [](jf::Index least, jf::Index most) {
        return CLI::Range(least, most).description("");
    };
    constexpr jf::Index longest = jf::Index{1} << 52;
    add("--move", options.move, "auto takes the best that the density allows")
        ->check(
            CLI::IsMember(std::vector<std::string>(jf::move_names.begin(), jf::move_names.end())));
    add("--walkers", options.walkers,
        "Per temperature (default: 24 for guided and hamiltonian, 8 for pivot, else 4 d and at "
        "least 32)")
        ->check(from(1, 100'000));
    add("--temperatures", options.temperatures,
        "Rungs of the ladder (default: 1, or enough for --volume)")
        ->check(from(1, 1000));
    add("--hottest", options.hottest,
        "The top temperature (default: set by a swap rate of a quarter)");
    command
        .add_flag("--adapt-ladder", options.adapt_ladder, "Even out the swap rates during warm-up")
        ->group("Sampler");
    command
        .add_flag("--volume", options.volume,
                  "Put the last rung at beta 0, and measure the manifold's volume")
        ->group("Sampler");
    add("--warmup", options.warmup,
        "Steps before the chain is kept (default: 150 for guided and hamiltonian, up to 1500 for "
        "guided on a graph with kinks, 80 d or 200 d for pivot, else 500 d; less for a costly "
        "graph)")
        ->check(from(0, longest));
    add("--steps", options.steps,
        "Steps after warm-up, in total across resumes (default: until converged for guided, 1000 "
        "for hamiltonian, 1600 d or 4000 d for pivot, else 2000 d; less for a costly graph)")
        ->check(from(1, longest));
    add("--thin", options.thin, "Keep one step in this many")->check(from(1, longest));
    add("--seed", options.seed, "The same seed gives the same chain");
    add("--target-acceptance", options.target_acceptance,
        "Of Hamiltonian paths, guided or not; higher takes smaller, safer leaps (default: 0.55)");
}

} // namespace

void add_sample_command(CLI::App& app) {
    const auto flags = std::make_shared<sample_flags>();
    jf::sample_options& options = flags->options;
    auto& command =
        *app.add_subcommand("sample", "Sample a decoder's manifold, and measure its widths");
    flags->model.add_to(command);
    add_path(command, "--out", options.folder, "The run folder to write")
        ->type_name("DIR")
        ->required()
        ->check([](const std::string& word) { return word.empty() ? "give a folder" : ""; });
    auto* start = add_path(command, "--start", flags->start,
                           "Starting points, one a row (default: codes, or draws from the region)")
                      ->type_name("CODES.npy");
    auto* data =
        command
            .add_option("--data", flags->data,
                        "Examples to place on the manifold: an IDX or npy file, or its folder")
            ->excludes(start);
    auto* label = command
                      .add_option("--label", options.labels.only,
                                  "Use only this class (default: the one the model records)")
                      ->needs(data);
    command.add_flag("--all-labels", options.labels.all, "Use every class")
        ->needs(data)
        ->excludes(label);
    command.add_option("--threads", options.threads,
                       "0, the default, takes every core; the chain is the same for any number");
    command.add_flag("--report", flags->report, "Then draw the run, as the command report does");
    add_volume_flags(command, options, "all, or the numerical rank if that is less");
    add_region_flags(command, options.region);
    add_sampler_flags(command, options);
    add_verdict_flags(command, options.criteria);

    add_long_job_flags(command, options, options.overwrite);
    command
        .add_option("--target-ess", options.target_ess,
                    "Stop before --steps, once converged with this many effective samples")
        ->group("Long jobs");
    command
        .add_flag("--reject-failures", flags->reject_failures,
                  "Reject and count points whose density is NaN, in place of stopping")
        ->group("Long jobs");
    command.callback([flags] { run_sample(*flags); });
}

} // namespace cli
