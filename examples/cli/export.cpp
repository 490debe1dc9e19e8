#include "commands.hpp"

#include <jeffreys/core/error.hpp>

#include <CLI/CLI.hpp>

#ifdef JEFFREYS_HAS_HDF5
#include <jeffreys/run/export_run.hpp>
#endif

#include <iostream>
#include <memory>
#include <string>

namespace cli {
namespace {

struct export_flags {
    std::string folder;
    std::string out;
    bool overwrite = false;
};

void run_export([[maybe_unused]] const export_flags& flags) {
#ifdef JEFFREYS_HAS_HDF5
    const auto chain = jeffreys::export_run(flags.folder, flags.out, flags.overwrite);
    std::cout << "Wrote " << chain.steps() << " steps of " << chain.walkers() << " walkers to "
              << flags.out << ".\n";
#else
    throw jeffreys::input_error(
        "this tool was built without HDF5; install it (libhdf5-dev) and build again");
#endif
}

} // namespace

void add_export_command(CLI::App& app) {
    const auto flags = std::make_shared<export_flags>();
    auto* command =
        app.add_subcommand("export", "Write a run as the HDF5 file that emcee and ArviZ open");
    command->add_option("DIR", flags->folder, "A run folder")->required();
    command->add_option("--emcee", flags->out, "The file to write")->type_name("F.h5")->required();
    command->add_flag("--overwrite", flags->overwrite, "Replace the file if it exists");
    command->callback([flags] { run_export(*flags); });
}

} // namespace cli
