#pragma once

#include <CLI/CLI.hpp>

namespace cli {

void add_density_command(CLI::App& app);
void add_sample_command(CLI::App& app);
void add_report_command(CLI::App& app);
void add_export_command(CLI::App& app);
void add_inspect_command(CLI::App& app);
void add_train_command(CLI::App& app);
void add_regress_command(CLI::App& app);

} // namespace cli
