#pragma once

#include <jeffreys/geometry/reduction_table.hpp>
#include <jeffreys/io/detail/region_json.hpp>
#include <jeffreys/run/detail/folder_layout.hpp>
#include <jeffreys/run/detail/output_lock.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/run_marks.hpp>

#include <array>
#include <cstddef>
#include <filesystem>

namespace jeffreys {

/// Adds a reduction's table to the report of the run in `folder`, in place of any earlier one.
inline void write_reduction(const std::filesystem::path& folder, const reduction_table& table) {
    using detail::json;
    constexpr std::array kinds{"infinite", "bound", "tie", "fold", "redundant"};
    json steps = json::array();
    for (const reduction_step& step : table.steps) {
        steps.push_back({{"limit", step.limit},
                         {"kind", kinds.at(static_cast<std::size_t>(step.kind))},
                         {"parameter", step.parameter},
                         {"value", step.value},
                         {"parameters_left", step.parameters_left},
                         {"chi_squared", step.chi_squared},
                         {"fit", detail::json_list(step.fit)},
                         {"accepted", step.accepted}});
    }
    const json contents{{"format_version", 1},
                        {"parameter_names", table.parameter_names},
                        {"full_fit", detail::json_list(table.full_fit)},
                        {"full_chi_squared", table.full_chi_squared},
                        {"observations", table.observations},
                        {"steps", steps},
                        {"stopped_by", table.stopped_by},
                        {"warnings", table.warnings}};
    const auto lock = detail::output_lock::of_folder(detail::checked_run(folder), nullptr);
    detail::output_folder(folder).write(
        detail::reduction_name,
        [&](const std::filesystem::path& path) { detail::write_json(path, contents); });
}

} // namespace jeffreys
