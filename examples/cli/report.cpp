#include "report.hpp"

#include "commands.hpp"
#include "flags.hpp"
#include "progress_bar.hpp"
#include "python.hpp"

#include <jeffreys/report/prepare_report.hpp>
#include <jeffreys/run/load_decoder.hpp>

#include <iostream>
#include <memory>
#include <string>
#include <vector>

namespace cli {
namespace {

namespace jf = jeffreys;

struct report_flags {
    std::string folder;
    jf::report_options options;
    std::string cut = "midpoint";
    bool pdf = false;
    bool overwrite = false; // which a report always does
    jf::Index threads = 0;
};

void run_report(report_flags& flags) {
    const std::filesystem::path folder = flags.folder;
    const jf::openmp_executor runner(flags.threads);
    progress_bar bar;
    flags.options.slicing.cut =
        flags.cut == "densest" ? jf::slice_cut::densest : jf::slice_cut::midpoint;
    flags.options.load = jf::load_decoder;
    flags.options.monitor = bar.monitor();
    flags.options.draw = [&, words = drawing_program()](const std::filesystem::path& into) mutable {
        bar.erase();
        std::cerr << "Drawing the figures...\n";
        words.insert(words.end(),
                     {absolute(folder), absolute(into), std::to_string(runner.workers()), "png"});
        if (flags.pdf) {
            words.emplace_back("pdf");
        }
        const int status = run_program(words, false);
        if (status == exit_bad_input) {
            throw CLI::RuntimeError(status); // the program has said why
        }
        if (status != 0) {
            throw jf::error("the figures of " + flags.folder +
                            " could not be drawn; the cause is above");
        }
    };
    const jf::stop_reason reason = jf::prepare_report(folder, flags.options, runner);
    bar.erase();
    if (say_if_unfinished(reason)) {
        return;
    }
    std::cout << "Wrote " << (folder / "report.html").string()
              << ", and each figure with its numbers in " << (folder / "figures").string() << '\n';
}

} // namespace

// The search comes before the job, so it needs a handler of its own to end its child on a signal.
std::vector<std::string> drawing_program() {
    std::vector<std::string> words;
    {
        const jeffreys::stop_on_signal signals;
        words = find_drawing_program("draw.py");
    }
    if (jeffreys::stop_on_signal::received() != 0) {
        throw jeffreys::interrupted();
    }
    return words;
}

void write_usual_report(const std::filesystem::path& folder, jeffreys::Index threads) {
    report_flags flags{.folder = folder, .options = {.stop_on_signal = true}, .threads = threads};
    run_report(flags);
}

void add_report_command(CLI::App& app) {
    const auto flags = std::make_shared<report_flags>();
    auto& command =
        *app.add_subcommand("report", "Draw a run: report.html, and each figure as a file");
    command.add_option("DIR", flags->folder, "The folder of a run")->required();
    command.add_flag("--slices", flags->options.slices,
                     "Also slice the manifold, sampling each slab anew");
    command.add_flag("--geodesics", flags->options.geodesics, "Also trace a fan of geodesics");
    command.add_flag("--all", flags->options.all, "Run every analysis that the folder allows");
    command.add_option("--thickness", flags->options.slicing.thickness,
                       "Of a slab, as a share of the width it cuts");
    command.add_option("--cut", flags->cut, "Where a slab cuts")
        ->check(CLI::IsMember({"midpoint", "densest"}));
    command
        .add_option("--slice-steps", flags->options.slicing.steps, "Of the sampler in each slab")
        ->check(CLI::Range(1, 100'000'000));
    command.add_option("--rays", flags->options.rays, "In the fan of geodesics; an even number")
        ->check(CLI::Range(2, 10'000));
    add_path(command, "--compare", flags->options.compare,
             "Place the samples of this other run on the manifold");
    command
        .add_option("--parameters", flags->options.parameters,
                    "Names for the traces and corner plot (default: the first ten)")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->default_str("");
    command
        .add_option("--plane", flags->options.plane,
                    "Names of the latent map's two coordinates (default: the leading plane)")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->default_str("");
    command.add_flag("--curves", flags->options.curves,
                     "Draw outputs as curves, even if they could be pictures");
    command.add_option("--effort", flags->options.effort,
                       "Multiplies the work on folds, the map, the boundary and curvature, and a "
                       "costly graph's budget");
    command.add_flag("--pdf", flags->pdf, "Save each figure as a PDF too");
    command.add_option("--threads", flags->threads, "0 uses every core");
    add_long_job_flags(command, flags->options, flags->overwrite);
    command.callback([flags] { run_report(*flags); });
}

} // namespace cli
