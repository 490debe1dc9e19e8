#pragma once

#include <jeffreys/run/detail/carry_out.hpp>
#include <jeffreys/run/folder_options.hpp>
#include <jeffreys/run/run_summary.hpp>

#include <filesystem>

namespace jeffreys {

/// Runs a sampler in flat memory, streaming its chain to a folder that `jeffreys report` can draw.
/// However the run is cut short, a resume ends with the same bytes as an unbroken one.
template <detail::any_sampler Sampler, observer_of<detail::growing_chain>... Observers>
run_summary run_to_folder(const std::filesystem::path& folder, Sampler& some,
                          const matrix_view& start, const run_plan& plan,
                          const folder_options& options = {}, Observers&&... observers) {
    return detail::with_json(
        detail::carry_out(detail::job_for(folder, some, start, plan, options, observers...))
            .summary);
}

} // namespace jeffreys
