#pragma once

#include <initializer_list>

namespace CLI {
class App; // NOLINT(readability-identifier-naming)
} // namespace CLI

namespace cli {

inline constexpr int exit_failed = 1;
inline constexpr int exit_bad_input = 2;

void add_density_command(CLI::App& app);
void add_decode_command(CLI::App& app);
void add_sample_command(CLI::App& app);
void add_summary_command(CLI::App& app);
void add_report_command(CLI::App& app);
void add_export_command(CLI::App& app);
void add_geodesic_command(CLI::App& app);
void add_inspect_command(CLI::App& app);
void add_train_command(CLI::App& app);
void add_regress_command(CLI::App& app);

using command_adder = void (*)(CLI::App&);

/// Runs the commands on manifolds, and any others. Returns the exit status.
int run_tool(int argc, char** argv, std::initializer_list<command_adder> more_commands = {});

} // namespace cli
