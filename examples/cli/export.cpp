#include "commands.hpp"
#include "output_flags.hpp"

#include <jeffreys/core/error.hpp>
#include <jeffreys/io/folder_layout.hpp>
#include <jeffreys/io/stored_chain.hpp>

#ifdef JEFFREYS_HAS_HDF5
#include <jeffreys/io/emcee_file.hpp>
#endif

#include <algorithm>
#include <filesystem>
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

void run_export(const export_flags& flags) {
    const jeffreys::stored_chain chain(flags.folder);
    require_writable(flags.out, flags.overwrite);
    const std::filesystem::path folder = flags.folder;
    const auto protect = [&](const char* name) { require_distinct(flags.out, folder / name); };
    std::ranges::for_each(jeffreys::detail::stored_names, protect);
    std::ranges::for_each(jeffreys::detail::derived_names, protect);
    if (chain.steps() != chain.state.kept_steps()) {
        std::cerr << "warning: the run is unfinished, so the acceptance is that at its last "
                     "checkpoint\n";
    }
#ifdef JEFFREYS_HAS_HDF5
    jeffreys::write_emcee(flags.out, chain);
    std::cout << "Wrote " << chain.steps() << " steps of " << chain.walkers() << " walkers to "
              << flags.out << ".\n";
#else
    jeffreys::detail::refuse(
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
