#pragma once

// What `sample --report` takes from the command `report`.

#include <jeffreys/core/types.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace cli {

/// The words that start the program that draws. Throws if no Python can run it.
std::vector<std::string> drawing_program();

/// Does what `jeffreys report` does with no flags.
void write_usual_report(const std::filesystem::path& folder, jeffreys::Index threads);

} // namespace cli
