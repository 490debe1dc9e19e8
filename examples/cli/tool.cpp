#include "commands.hpp"
#include "whole_numbers.hpp"

#include <jeffreys/core/error.hpp>
#include <jeffreys/sampling/stop_on_signal.hpp>

#include <CLI/CLI.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <exception>
#include <iostream>

namespace cli {
namespace {

/// A job outlives whatever becomes of its messages.
void prepare_process() {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
        if (fcntl(stream, F_GETFD) < 0) {
            open("/dev/null", O_RDWR); // takes the lowest free number, which a file would get
        }
    }
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN); // a limit on file size is then an error like a full disk
}

int status_after_signal() {
    return jeffreys::stop_on_signal::received() != 0 ? 128 + jeffreys::stop_on_signal::received()
                                                     : 0;
}

} // namespace

int run_tool(int argc, char** argv, std::initializer_list<command_adder> more_commands) {
    prepare_process();
    const auto report = [](const std::exception& failure, int status) {
        std::cerr << "jeffreys: " << failure.what() << '\n';
        return status;
    };
    CLI::App app("Sample a model's manifold under its Jeffreys density.", "jeffreys");
    try {
        app.require_subcommand(1);
        app.option_defaults()->always_capture_default();
        for (const auto add_command :
             {add_inspect_command, add_density_command, add_decode_command, add_sample_command,
              add_summary_command, add_report_command, add_export_command, add_geodesic_command}) {
            add_command(app);
        }
        for (const auto add_command : more_commands) {
            add_command(app);
        }
        read_whole_numbers(app);
        app.parse(argc, argv);
        return status_after_signal();
    } catch (const jeffreys::interrupted& stop) {
        return report(stop, status_after_signal());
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
