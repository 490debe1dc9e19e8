#include "commands.hpp"

#include <jeffreys/core/error.hpp>

#include <CLI/CLI.hpp>

#include <exception>
#include <iostream>

namespace cli {

int run_tool(int argc, char** argv, std::initializer_list<command_adder> more_commands) {
    const auto report = [](const std::exception& failure, int status) {
        std::cerr << "jeffreys: " << failure.what() << '\n';
        return status;
    };
    CLI::App app("Sample a model's manifold under its Jeffreys density.", "jeffreys");
    try {
        app.require_subcommand(1);
        app.option_defaults()->always_capture_default();
        for (const auto add_command : {add_inspect_command, add_density_command, add_sample_command,
                                       add_report_command, add_export_command}) {
            add_command(app);
        }
        for (const auto add_command : more_commands) {
            add_command(app);
        }
        app.parse(argc, argv);
        return 0;
    } catch (const CLI::RuntimeError& stop) {
        return stop.get_exit_code();
    } catch (const CLI::ParseError& failure) {
        return app.exit(failure) == 0 ? 0 : exit_bad_input;
    } catch (const jeffreys::input_error& failure) {
        return report(failure, exit_bad_input);
    } catch (const std::exception& failure) {
        return report(failure, exit_failed);
    }
}

} // namespace cli
