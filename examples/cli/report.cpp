#include "chain_overview.hpp"
#include "commands.hpp"
#include "progress_bar.hpp"
#include "python.hpp"
#include "tool.hpp"

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/io/folder_layout.hpp>
#include <jeffreys/io/geodesic_files.hpp>
#include <jeffreys/io/geometry_files.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/io/npy.hpp>
#include <jeffreys/io/region_json.hpp>
#include <jeffreys/io/run_summary.hpp>
#include <jeffreys/io/slice_files.hpp>
#include <jeffreys/io/stored_chain.hpp>
#include <jeffreys/io/widths_file.hpp>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

namespace cli {
namespace {

namespace jf = jeffreys;

struct report_flags {
    std::string folder;
    bool slices = false;
    bool geodesics = false;
    bool all = false;
    bool curves = false;
    bool pdf = false;
    std::string cut = "midpoint";
    std::string compare;
    std::vector<std::string> parameters;
    jf::slice_options slicing;
    jf::Index rays = jf::fan_options{}.rays;
    jf::Index threads = 0;
};

struct reported_run {
    std::vector<std::string> names;
    jf::detail::json region;
};

reported_run read_reported_run(const std::filesystem::path& folder, jf::Index dimension) {
    const std::string path = folder / "summary.json";
    jf::detail::require(std::filesystem::exists(path), folder.string(),
                        " has no summary.json, so its run was cut short; finish it with --resume");
    try {
        const auto summary =
            jf::detail::json::parse(jf::detail::read_file(path, jf::Index{1} << 28));
        jf::detail::require(summary.at("format_version") == jf::detail::summary_version, path,
                            " has a format that this version does not read; update jeffreys");
        reported_run run{summary.at("parameter_names"), summary.at("region")};
        jf::detail::require(std::ssize(run.names) == dimension, path, " names ", run.names.size(),
                            " parameters, and the chain has ", dimension,
                            "; write it anew with --resume");
        return run;
    } catch (const jf::detail::json::exception& failure) {
        jf::detail::refuse(path, " is damaged (", jf::detail::escaped(failure.what()),
                           "); write it anew with --resume");
    }
}

std::vector<jf::Index> drawn_parameters(const std::vector<std::string>& wanted,
                                        const std::vector<std::string>& names) {
    constexpr jf::Index most = 20;
    jf::detail::require(std::ssize(wanted) <= most, "--parameters names ", wanted.size(),
                        "; give at most ", most);
    std::vector<jf::Index> chosen;
    for (const std::string& name : wanted) {
        chosen.push_back(std::ranges::find(names, name) - names.begin());
        jf::detail::require(chosen.back() < std::ssize(names), "the run has no parameter ",
                            jf::detail::in_quotes(name), "; summary.json lists their names");
    }
    for (jf::Index i = 0; wanted.empty() && i < std::min<jf::Index>(std::ssize(names), 10); ++i) {
        chosen.push_back(i);
    }
    return chosen;
}

/// Decoded samples of the run given with --compare.
jf::matrix compared_outputs(const std::filesystem::path& folder, jf::Index size) {
    const jf::stored_chain chain(folder);
    const jf::model other = jf::load_model(folder / "model.safetensors");
    jf::detail::require(other.decoder.output_size() == size && chain.steps() > 0, folder.string(),
                        " has ", chain.steps(), " steps of a decoder with ",
                        other.decoder.output_size(),
                        " outputs; --compare needs samples of one with ", size);
    return other.decoder.outputs(jf::detail::thin_samples(chain, 1000));
}

void measure_network(const report_flags& flags, const reported_run& run,
                     const jf::stored_chain& chain) {
    const std::filesystem::path folder = flags.folder;
    const jf::openmp_executor runner(flags.threads);
    const jf::model model = jf::load_model(folder / "model.safetensors");
    const jf::any_region region = jf::detail::region_from_json(run.region);
    const jf::manifold_widths widths = jf::read_widths(folder);
    jf::geometry_options options{
        .codes = model.codes, .encoder = model.encoder, .images = !flags.curves};
    if (exists(folder / "data.npy")) {
        options.data = jf::read_npy(folder / "data.npy").values;
        options.data_codes = jf::read_npy(folder / "data_codes.npy").values;
    }
    if (!flags.compare.empty()) {
        options.other_outputs = compared_outputs(flags.compare, model.decoder.output_size());
    }
    jf::write_geometry(folder, model.decoder, region, chain, widths, options, runner,
                       progress_bar("geometry"));

    // An analysis that this manifold does not allow is no reason to lose the rest of the report.
    const auto attempt = [](const char* name, const auto& analysis) {
        try {
            analysis();
        } catch (const jf::input_error& refusal) {
            std::cerr << "warning: no " << name << ": " << refusal.what() << '\n';
        }
    };
    if (flags.slices || flags.all) {
        jf::slice_options slicing = flags.slicing;
        slicing.cut = flags.cut == "densest" ? jf::slice_cut::densest : jf::slice_cut::midpoint;
        attempt("slices", [&] {
            jf::write_slices(folder, model.decoder, region, chain, slicing, runner,
                             progress_bar("slices"));
        });
    }
    if (flags.geodesics || flags.all) {
        attempt("geodesics", [&] {
            jf::write_geodesics(folder, model.decoder, region, chain, widths,
                                {.rays = flags.rays, .parameter_names = run.names}, runner,
                                progress_bar("geodesics"));
        });
    }
}

void run_report(const report_flags& flags) {
    const std::filesystem::path folder = flags.folder;
    jf::detail::require(flags.slicing.thickness > 0 && flags.slicing.thickness <= 1,
                        "--thickness is ", flags.slicing.thickness,
                        "; give a share above 0 and at most 1");
    jf::detail::require(flags.rays % 2 == 0, "--rays is ", flags.rays, "; give an even number");
    const jf::stored_chain chain(folder);
    const jf::detail::folder_lock lock(folder);
    const reported_run run = read_reported_run(folder, chain.dimension());
    const auto parameters = drawn_parameters(flags.parameters, run.names);
    const bool has_network = exists(folder / "model.safetensors");
    jf::detail::require(
        has_network || !(flags.slices || flags.geodesics || !flags.compare.empty()), flags.folder,
        " holds no network, which these flags need; for a decoder in C++, call "
        "write_slices, write_geodesics or write_geometry in the program that sampled it");
    std::vector<std::string> draw = find_drawing_program();

    write_overview(folder, chain, parameters);
    if (has_network && exists(folder / "widths.safetensors")) {
        measure_network(flags, run, chain);
    }
    draw.insert(draw.end(), {absolute(folder),
                             std::to_string(jf::openmp_executor(flags.threads).workers()), "png"});
    if (flags.pdf) {
        draw.emplace_back("pdf");
    }
    std::cerr << "Drawing the figures...\n";
    const int status = run_program(draw, false);
    if (status == exit_bad_input) {
        throw CLI::RuntimeError(status); // the program has said why
    }
    if (status != 0) {
        throw jf::error("the figures of " + flags.folder +
                        " could not be drawn; the cause is above");
    }
    std::cout << "Wrote " << (folder / "report.html").string()
              << ", and each figure with its numbers in " << (folder / "figures").string() << '\n';
}

} // namespace

void add_report_command(CLI::App& app) {
    const auto flags = std::make_shared<report_flags>();
    auto& command =
        *app.add_subcommand("report", "Draw a run: report.html, and each figure as a file");
    command.add_option("DIR", flags->folder, "The folder of a run")->required();
    command.add_flag("--slices", flags->slices, "Also slice the manifold, sampling each slab anew");
    command.add_flag("--geodesics", flags->geodesics, "Also trace a fan of geodesics");
    command.add_flag("--all", flags->all, "Run every analysis that the folder allows");
    command.add_option("--thickness", flags->slicing.thickness,
                       "Of a slab, as a share of the width it cuts");
    command.add_option("--cut", flags->cut, "Where a slab cuts")
        ->check(CLI::IsMember({"midpoint", "densest"}));
    command.add_option("--slice-steps", flags->slicing.steps, "Of the sampler in each slab")
        ->check(CLI::Range(1, 100'000'000));
    command.add_option("--rays", flags->rays, "In the fan of geodesics; an even number")
        ->check(CLI::Range(2, 10'000));
    command.add_option("--compare", flags->compare,
                       "Place the samples of this other run on the manifold");
    command
        .add_option("--parameters", flags->parameters,
                    "Names for the traces and corner plot (default: the first ten)")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->default_str("");
    command.add_flag("--curves", flags->curves,
                     "Draw outputs as curves, even if they could be square images");
    command.add_flag("--pdf", flags->pdf, "Save each figure as a PDF too");
    command.add_option("--threads", flags->threads, "0 uses every core");
    command.callback([flags] { run_report(*flags); });
}

} // namespace cli
