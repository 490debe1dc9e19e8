#include "commands.hpp"

int main(int argc, char** argv) {
    return cli::run_tool(argc, argv, {cli::add_train_command, cli::add_regress_command});
}
