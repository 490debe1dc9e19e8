#include "commands.hpp"
#include "decoder_flags.hpp"
#include "progress_bar.hpp"
#include "python.hpp"

#include <jeffreys/report/path_strips.hpp>

#include <iostream>
#include <memory>

namespace cli {
namespace {

namespace jf = jeffreys;

struct geodesic_flags {
    decoder_flags model;
    jf::geodesic_job job;
    jf::strip_options strips;
    jf::Index threads = 0;
};

void print_geodesics(const jf::geodesic_job& job, const jf::geodesic_summary& summary) {
    std::cout << "Region: " << summary.region.description() << '\n';
    if (summary.paths.size() == 1) {
        std::cout << "Length: " << summary.paths[0].length() << '\n';
    }
    for (const auto& [verdict, count] : summary.verdicts) {
        std::cout << count << " of " << summary.pairs << " lengths ";
        if (verdict == jf::path_verdict::settled) {
            std::cout << "settled, to a share of " << job.tolerance << ".\n";
        } else {
            std::cout << "NOT settled (" << to_string(verdict) << ").\n";
        }
    }
    if (summary.verdicts.contains(jf::path_verdict::too_few_knots)) {
        std::cout << "With --max-knots " << summary.max_knots << ", finite errors reach a share of "
                  << summary.largest_error << ".\n";
    }
    if (summary.meeting_wall > 0) {
        std::cout << summary.meeting_wall << " of " << summary.pairs
                  << " paths meet the region's wall, and may be shorter in a larger region.\n";
    }
    std::cout << "Wrote lengths.npy, " << (job.all_pairs ? "" : "paths.npy, ")
              << "errors.npy and settled.npy in " << job.folder.string() << '\n'
              << std::flush;
}

// The numbers are written by now, so a figure that cannot be drawn is only a warning.
void draw_strips(const std::filesystem::path& folder, const std::filesystem::path& into) {
    try {
        auto words = find_drawing_program("path_strips.py");
        words.insert(words.end(), {absolute(folder), absolute(into)});
        if (run_program(words, false) != 0) {
            throw jf::error("the cause is above");
        }
        std::cout << "Drew " << (folder / "figures/paths.png").string() << '\n';
    } catch (const jf::error& failure) {
        if (jf::stop_on_signal::received() != 0) {
            throw jf::interrupted();
        }
        std::cerr << "warning: the strips were not drawn: " << failure.what() << '\n';
    }
}

void run_geodesic(geodesic_flags& flags) {
    const jf::loaded_decoder decoder = flags.model.load();
    progress_bar bar;
    jf::geodesic_job& job = flags.job;
    job.stop_on_signal = true;
    job.monitor = bar.monitor();
    const auto summary = jf::geodesics_to_folder(decoder, job, jf::openmp_executor(flags.threads));
    bar.erase();
    print_geodesics(job, summary);
    flags.strips.draw = [&](const std::filesystem::path& into) {
        bar.erase();
        draw_strips(job.folder, into);
    };
    jf::write_path_strips(decoder, job, summary, flags.strips);
}

} // namespace

void add_geodesic_command(CLI::App& app) {
    const auto flags = std::make_shared<geodesic_flags>();
    jf::geodesic_job& job = flags->job;
    auto& command =
        *app.add_subcommand("geodesic", "Find shortest paths between codes, and their lengths");
    flags->model.add_to(command);
    add_path(command, "FROM", job.from, "An npy file with points along its last axis")->required();
    add_path(command, "TO", job.to, "The other ends; either file may have one point for all");
    command.add_flag("--all-pairs", job.all_pairs, "The lengths between all points of FROM");
    add_path(command, "--out", job.folder, "The folder to write")->required();
    command.add_option("--tolerance", job.tolerance, "Of a length, relative");
    command.add_option("--starts", job.starts,
                       "The straight line, then a route through samples, then bent lines");
    command.add_option("--max-knots", job.max_knots,
                       "Of a path (default: " + std::to_string(jf::path_options{}.max_knots) +
                           ", or fewer for a costly graph)");
    add_path(command, "--samples", job.samples,
             "An npy file of codes to route through, such as a run's chain.npy (default: the "
             "model's codes, or draws from the region)");
    command.add_option("--seed", job.seed, "For the draws and the bent lines");
    command.add_option("--strips", flags->strips.pairs, "How many pairs to draw, from the first")
        ->check(CLI::Range(0, 50));
    command.add_option("--threads", flags->threads, "0 uses every core");
    command.add_flag("--overwrite", job.overwrite, "Replace what an earlier job wrote");
    add_region_flags(command, job.region);
    add_volume_flags(command, job, "all; it changes no length");
    command.callback([flags] { run_geodesic(*flags); });
}

} // namespace cli
