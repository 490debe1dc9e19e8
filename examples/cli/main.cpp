#include "commands.hpp"
#include "tool.hpp"

int main(int argc, char** argv) {
    return cli::run_tool(argc, argv,
                         {cli::add_inspect_command, cli::add_density_command,
                          cli::add_sample_command, cli::add_report_command, cli::add_export_command,
                          cli::add_train_command, cli::add_regress_command});
}
