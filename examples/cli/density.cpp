#include "commands.hpp"
#include "decoder_flags.hpp"
#include "progress_bar.hpp"

#include <jeffreys/run/density_job.hpp>

#include <iostream>
#include <memory>

namespace cli {
namespace {

namespace jf = jeffreys;

struct density_flags {
    decoder_flags model;
    jf::density_job job;
    std::string method = "fast";
    jf::Index threads = 0;
};

void run_density(density_flags& flags) {
    progress_bar bar;
    jf::density_job& job = flags.job;
    job.by_definition = flags.method == "svd";
    job.stop_on_signal = true;
    job.monitor = bar.monitor();
    const auto [region, points, zeros] =
        jf::density_to_file(flags.model.load(), job, jf::openmp_executor(flags.threads));
    bar.erase();
    std::cout << "Region: " << region.description() << "\nWrote the log density of " << points
              << (points == 1 ? " point to " : " points to ") << job.out.string() << '\n';
    if (!job.gradient.empty()) {
        std::cout << "Wrote its gradient to " << job.gradient.string() << '\n';
    }
    if (zeros > 0) {
        std::cout << "It is -inf at " << zeros
                  << " of them: outside the region, or where the Jacobian loses rank.\n";
    }
}

} // namespace

void add_density_command(CLI::App& app) {
    const auto flags = std::make_shared<density_flags>();
    auto& command = *app.add_subcommand(
        "density",
        "Evaluate the log Jeffreys density at points; unbounded unless a flag sets a region");
    flags->model.add_to(command);
    add_path(command, "POINTS", flags->job.points, "An npy file with points along its last axis")
        ->required();
    add_path(command, "--out", flags->job.out, "The npy file to write, with a value for each point")
        ->required();
    add_path(command, "--gradient", flags->job.gradient, "An npy file to write the gradients to");
    command
        .add_option("--method", flags->method,
                    "For values: the vectorised kernel, or the definition in double precision")
        ->check(CLI::IsMember({"fast", "svd"}));
    command.add_option("--threads", flags->threads, "0 uses every core");
    command.add_flag("--overwrite", flags->job.overwrite, "Replace files that exist");
    add_volume_flags(command, flags->job, "all");
    add_region_flags(command, flags->job.region);
    command.callback([flags] { run_density(*flags); });
}

} // namespace cli
