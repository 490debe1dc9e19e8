#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jeffreys {

struct table {
    matrix values;
    std::vector<std::string> names; ///< One per column; "column 3" where there is none.
    bool has_header = false;
    bool decimal_commas = false;
    std::vector<std::string> notes{}; ///< On the rows and columns that were left out.
};

struct table_options {
    /// Commas never separate cells. Only a table of one column, such as 1,5, needs to be told.
    bool decimal_commas = false;
    std::optional<bool> numeric_header{}; ///< Whether a first row of numbers holds the names.
    /// If the header has any of these names, columns with other names, or no cells, are left out.
    std::vector<std::string> wanted{};
};

namespace detail {

/// Names match in any letter case.
bool same_name(std::string_view a, std::string_view b);
table parse_table(std::string_view content, const table_options& options);

} // namespace detail

/// Reads a table of numbers as people save one; docs/regression.md lists the forms. Errors name a
/// cell by its line and column in the file, both counted from 1.
table read_table(const std::filesystem::path& path, const table_options& options = {});

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/io/detail/table.ipp>
#endif
