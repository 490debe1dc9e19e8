#include "commands.hpp"
#include "flags.hpp"

#include <jeffreys/run/summarise_folder.hpp>

#include <filesystem>
#include <iostream>
#include <memory>

namespace cli {

void add_summary_command(CLI::App& app) {
    const auto folder = std::make_shared<std::filesystem::path>();
    auto& command = *app.add_subcommand(
        "summary", "Print each parameter's mean, sd, quantiles, effective sizes and R-hat");
    add_path(command, "DIR", *folder, "The folder of a run or a regression")->required();
    const auto csv = std::make_shared<bool>(false);
    command.add_flag("--csv", *csv, "Print the rows alone, with every digit");
    command.callback([folder, csv] {
        const jeffreys::chain_summary found = jeffreys::summarise_folder(*folder);
        if (*csv) {
            std::cout << to_csv(found);
        } else {
            std::cout << found;
        }
    });
}

} // namespace cli
