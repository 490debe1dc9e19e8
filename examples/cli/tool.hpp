#pragma once

#include <jeffreys/core/error.hpp>

#include <CLI/CLI.hpp>

#include <exception>
#include <initializer_list>
#include <iostream>

namespace cli {

inline constexpr int exit_failed = 1;
inline constexpr int exit_bad_input = 2;

inline int run_tool(int argc, char** argv, std::initializer_list<void (*)(CLI::App&)> commands) {
    const auto report = [](const std::exception& failure, int status) {
        std::cerr << "jeffreys: " << failure.what() << '\n';
        return status;
    };
    CLI::App app("Sample a model's manifold under its Jeffreys density.", "jeffreys");
    try {
        app.require_subcommand(1);
        app.option_defaults()->always_capture_default();
        for (const auto add_command : commands) {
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
