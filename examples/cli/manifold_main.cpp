#include "commands.hpp"

int main(int argc, char** argv) { return cli::run_tool(argc, argv); }
