#include "commands.hpp"
#include "decoder_flags.hpp"
#include "progress_bar.hpp"

#include <jeffreys/run/decode_job.hpp>

#include <iostream>
#include <memory>

namespace cli {
namespace {

namespace jf = jeffreys;

struct decode_flags {
    decoder_flags model;
    jf::decode_job job;
    jf::Index threads = 0;
};

void run_decode(decode_flags& flags) {
    const jf::loaded_decoder decoder = flags.model.load();
    progress_bar bar;
    flags.job.stop_on_signal = true;
    flags.job.monitor = bar.monitor();
    const auto [points, failures] =
        jf::decode_to_file(decoder, flags.job, jf::openmp_executor(flags.threads));
    bar.erase();
    std::cout << "Wrote the " << decoder.output_size() << " outputs of " << points
              << (points == 1 ? " point to " : " points to ") << flags.job.out.string() << '\n';
    if (failures > 0) {
        std::cout << "At " << failures << " of them an output is NaN or infinite.\n";
    }
}

} // namespace

void add_decode_command(CLI::App& app) {
    const auto flags = std::make_shared<decode_flags>();
    auto& command = *app.add_subcommand("decode", "Write a decoder's outputs at points");
    flags->model.add_to(command);
    add_path(command, "POINTS", flags->job.points, "An npy file with points along its last axis")
        ->required();
    add_path(command, "--out", flags->job.out,
             "The npy file to write, with each point's outputs flat, in the model's own order")
        ->required();
    command.add_option("--threads", flags->threads, "0 uses every core");
    command.add_flag("--overwrite", flags->job.overwrite, "Replace the file if it exists");
    command.callback([flags] { run_decode(*flags); });
}

} // namespace cli
