#include "commands.hpp"
#include "data_flags.hpp"
#include "model_flags.hpp"
#include "number_checks.hpp"
#include "print_summary.hpp"
#include "progress_bar.hpp"
#include "region_flags.hpp"
#include "sampler_flags.hpp"
#include "starting_points.hpp"

#include <jeffreys/core/executors.hpp>
#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/io/manifold_summary.hpp>
#include <jeffreys/io/run_folder.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/sampling/stop_at_ess.hpp>
#include <jeffreys/sampling/stop_on_signal.hpp>

#include <boost/crc.hpp>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <memory>
#include <optional>
#include <string>

namespace cli {
namespace {

namespace jf = jeffreys;

struct sample_flags {
    model_flags model;
    region_flags region;
    data_flags data;
    sampler_flags sampler;
    std::string out;
    std::string start;
    jf::Index threads = 0;
    double wall_time = jf::infinity;
    double target_ess = jf::infinity;
    double checkpoint_seconds = 30;
    bool resume = false;
    bool overwrite = false;
    bool reject_failures = false;
};

/// What is sampled, and from where.
struct sample_problem {
    jf::model model; // its codes are those of --data, if that is given
    std::optional<placed_data> data;
    jf::any_region region;
    jf::matrix given_start;
};

sample_problem load_problem(const sample_flags& flags, const jf::openmp_executor& runner) {
    jf::model model = flags.model.load();
    auto data = flags.data.load(
        model, runner, flags.region.needs_codes() ? std::nullopt : flags.region.given(model));
    if (data) {
        model.codes = data->codes;
        if (!data->warning.empty()) {
            model.warnings.push_back(data->warning);
        }
    }
    const jf::matrix start =
        flags.start.empty() ? jf::matrix() : read_start(flags.start, model.decoder.input_size());
    if (flags.region.needs_codes() && model.codes.size() == 0) {
        model.codes = start;
    }
    jf::any_region region = flags.region.chosen(model);
    return {std::move(model), std::move(data), std::move(region), start};
}

std::string decoder_fingerprint(const jf::network<float>& decoder) {
    boost::crc_32_type crc;
    std::string layers = std::to_string(decoder.input_size());
    for (const auto& [weight, bias, function] : decoder.layers()) {
        crc.process_bytes(weight.data(), sizeof(float) * weight.size());
        crc.process_bytes(bias.data(), sizeof(float) * bias.size());
        layers += jf::detail::text('-', weight.rows(), ' ', to_string(function));
    }
    return jf::detail::text(layers, ", with weights of CRC ", std::setbase(16), crc.checksum());
}

/// Makes the folder enough for `jeffreys report`.
void store_problem(const std::filesystem::path& folder, const sample_problem& problem) {
    if (exists(folder / "model.safetensors")) {
        return;
    }
    if (problem.data) {
        jf::write_npy(folder / "data.npy", problem.data->originals);
        jf::write_npy(folder / "data_codes.npy", problem.data->original_codes);
    }
    jf::save_model(folder / "model.safetensors", problem.model);
}

void run_sample(sample_flags flags) {
    const jf::stop_after deadline{std::chrono::duration<double>(flags.wall_time)};
    const jf::openmp_executor runner(flags.threads);
    const sample_problem problem = load_problem(flags, runner);
    const auto& decoder = problem.model.decoder;
    const jf::Index dimension = decoder.input_size();
    const jf::jeffreys_density density(decoder, problem.region);

    sampler_flags& choice = flags.sampler;
    choice.choose_move(decoder, problem.region);
    const auto ladder = choice.make_ladder(dimension);
    const jf::Index rungs = ladder.betas().size();
    const jf::Index usual = choice.default_walkers(dimension);
    const jf::Index walkers = choice.walkers.value_or(
        flags.start.empty() ? usual : std::min(usual, problem.given_start.rows()));
    jf::detail::require(walkers * rungs <= 1'000'000, walkers, " walkers on ", rungs,
                        " rungs pass the limit of a million in all; use fewer");
    const jf::matrix start = flags.start.empty()
                                 ? default_start(decoder, problem.region, problem.model.codes,
                                                 walkers * rungs, choice.seed)
                                 : given_start(decoder, problem.region, flags.start,
                                               problem.given_start, walkers, rungs, choice.seed);
    const jf::run_plan plan = choice.make_plan(dimension);
    auto sampler = jf::sampler(
        density, choice.make_move(decoder), ladder,
        {.walkers = walkers,
         .seed = choice.seed,
         .failures = flags.reject_failures ? jf::on_failure::reject : jf::on_failure::stop},
        runner);

    const jf::stop_on_signal interrupt;
    std::signal(SIGXFSZ, SIG_IGN); // a limit on file size is then an error like a full disk
    // The fingerprint pins the model, so the density may differ by the kernel's own rounding.
    jf::detail::folder_run run(
        flags.out, sampler, start, plan,
        {.resume = flags.resume,
         .overwrite = flags.overwrite,
         .checkpoint_interval = std::chrono::duration<double>(flags.checkpoint_seconds),
         .density_tolerance = 4e-3},
        {{"the model", decoder_fingerprint(decoder)}});
    store_problem(flags.out, problem);
    std::cout << "Region: " << problem.region.description() << "\nSampler: the " << choice.move
              << " move, " << walkers << " walkers, " << rungs
              << (rungs == 1 ? " temperature" : " temperatures");
    if (rungs > 1) {
        std::cout << " up to " << 1 / ladder.betas()[rungs - 1];
    }
    std::cout << '\n' << std::flush;

    progress_bar bar("sampling");
    const auto show = [&](const jf::sampler_state& state) {
        bar(state.step, plan.warmup + plan.steps);
    };
    const jf::stop_at_ess enough(flags.target_ess, [&](const jf::detail::folder_writer& chain) {
        const auto along = [&](const jf::manifold_widths& widths) {
            return jf::diagnose_manifold(decoder, problem.region, chain, widths, {}, runner);
        };
        // Axes from 500 steps are cheap, but only the summary's own may end the run.
        const auto few = jf::detail::thinned(chain, jf::detail::divide_up(chain.steps(), 500));
        const jf::verdict rough = along(jf::principal_widths(decoder, few, {}, runner));
        return jf::detail::reaches_ess(rough, flags.target_ess)
                   ? along(jf::principal_widths(decoder, chain, {}, runner))
                   : rough;
    });
    run.advance(show, interrupt, enough, deadline);
    bar.erase();

    auto found = jf::detail::measure_manifold(flags.out, run, sampler, problem.model.codes,
                                              progress_bar("measuring"));
    found.summary.contents["warnings"] = problem.model.warnings;
    run.write(found.summary);
    print_summary(found, dimension);
    if (found.summary.stopped_by == jf::stop_reason::signal) {
        throw CLI::RuntimeError(128 + jf::stop_on_signal::received());
    }
}

} // namespace

void add_sample_command(CLI::App& app) {
    const auto flags = std::make_shared<sample_flags>();
    auto& command =
        *app.add_subcommand("sample", "Sample a decoder's manifold, and measure its widths");
    flags->model.add_to(command);
    command.add_option("--out", flags->out, "The run folder to write")
        ->type_name("DIR")
        ->required();
    command
        .add_option("--start", flags->start,
                    "Starting points, one a row (default: codes, or draws from the region)")
        ->type_name("CODES.npy")
        ->excludes(flags->data.add_to(command));
    command.add_option("--threads", flags->threads,
                       "0 takes every core; the chain is the same for any number");
    flags->region.add_to(command);
    flags->sampler.add_to(command);

    const auto add_limit = [&](const char* name, double& value, const char* help) {
        command.add_option(name, value, help)->check(positive_check())->group("Long runs");
    };
    const auto add_switch = [&](const char* name, bool& value, const char* help) {
        return command.add_flag(name, value, help)->group("Long runs");
    };
    add_limit("--wall-time", flags->wall_time, "Stop sampling after this many seconds");
    add_limit("--target-ess", flags->target_ess,
              "Stop before --steps, once converged with this many effective samples");
    add_limit("--checkpoint-every", flags->checkpoint_seconds, "Seconds between checkpoints");
    add_switch("--resume", flags->resume,
               "Go on from the folder's checkpoint, or start afresh if it has none")
        ->excludes(add_switch("--overwrite", flags->overwrite, "Replace the folder's earlier run"));
    add_switch("--reject-failures", flags->reject_failures,
               "Reject and count points whose density is NaN, in place of stopping");
    command.callback([flags] { run_sample(*flags); });
}

} // namespace cli
